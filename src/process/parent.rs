//! The parent, as a child process sees it.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::Write;
use std::marker::PhantomData;
use std::sync::mpsc::{Receiver, channel};

pub struct Parent<Request, Reply> {
    requests: Receiver<Request>,
    output: File,
    replies: PhantomData<Reply>,
}

impl<Request: DeserializeOwned + Send + 'static, Reply: Serialize> Parent<Request, Reply> {
    /// Reads requests from standard input. When that ends the parent has gone, and `exit` is called
    /// from another thread, so a child that is stuck in a driver ends too.
    pub fn connect(output: File, exit: fn(i32) -> !) -> Self {
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            for line in std::io::stdin().lines().map_while(Result::ok) {
                match serde_json::from_str(&line) {
                    Ok(request) => drop(sender.send(request)),
                    Err(error) => {
                        say!("error: only gpubench itself can start a worker: {error}");
                        exit(2)
                    }
                }
            }
            exit(1)
        });
        Self { requests, output, replies: PhantomData }
    }

    pub fn receive(&self) -> Request {
        self.requests.recv().expect("the reading thread ends only with the process")
    }

    pub fn send(&self, reply: &Reply) {
        // The first line break ends whatever a driver may have left unfinished.
        let line = format!("\n{}\n", serde_json::to_string(reply).expect("a reply is plain data"));
        // A failed write means that the parent has gone, which the reading thread deals with.
        let _ = (&self.output).write_all(line.as_bytes());
    }
}
