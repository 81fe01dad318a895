//! The parent, as a child process sees it.

use super::message;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;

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
            let mut input = std::io::stdin().lock();
            while let Some(request) = message::read(&mut input) {
                match request {
                    Ok(request) => drop(sender.send(request)),
                    Err(error) => {
                        say!("error: the parent's request could not be read: {error}");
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
        // A failed write means that the parent has gone, which the reading thread deals with.
        let _ = message::write(&self.output, reply);
    }
}
