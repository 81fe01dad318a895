//! How messages travel through a pipe. They are MessagePack, which unlike JSON carries infinities, NaN and raw bytes.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{BufRead, Write};

/// This line comes before each message. Any other line was printed by a driver.
const HEADER: &[u8] = b"gpubench message\n";

pub fn write(mut pipe: impl Write, message: &impl Serialize) -> std::io::Result<()> {
    // The line break ends whatever a driver may have left unfinished.
    let mut bytes = [b"\n", HEADER].concat();
    rmp_serde::encode::write_named(&mut bytes, message).expect("a message is plain data");
    pipe.write_all(&bytes)
}

/// `None` once the pipe has been closed.
pub fn read<T: DeserializeOwned>(
    pipe: &mut impl BufRead,
) -> Option<Result<T, rmp_serde::decode::Error>> {
    let mut line = Vec::new();
    while line != HEADER {
        line.clear();
        if pipe.read_until(b'\n', &mut line).ok()? == 0 {
            return None;
        }
    }
    Some(rmp_serde::from_read(pipe))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn infinities_and_nan_arrive_past_what_a_driver_prints() {
        let mut pipe = b"{\xff noise".to_vec();
        write(&mut pipe, &[f64::INFINITY, f64::NAN]).unwrap();
        let mut pipe = &pipe[..];
        let [infinity, nan]: [f64; 2] = read(&mut pipe).unwrap().unwrap();
        assert!(infinity == f64::INFINITY && nan.is_nan());
        assert!(read::<f64>(&mut pipe).is_none());
    }

    #[test]
    fn a_message_that_cannot_be_read_is_an_error_and_is_not_passed_over() {
        let mut pipe = Vec::new();
        write(&mut pipe, &"text").unwrap();
        assert!(read::<f64>(&mut &pipe[..]).unwrap().is_err());
    }
}
