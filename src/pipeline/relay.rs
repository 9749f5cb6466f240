//! Lets workers write to a writer that cannot leave the calling thread.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use super::sink::Sink;
use candymill_base::error::{Error, Result};

const NAME: &str = "<output>";

/// A sink that takes only the results, and waits until they are written.
pub struct Relay {
    requests: Sender<Vec<u8>>,
    answers: Receiver<io::Result<()>>,
}

impl Sink for Relay {
    fn results(&mut self, bytes: &[u8]) -> Result<()> {
        self.requests.send(bytes.to_vec()).ok();
        let written = self.answers.recv().map_err(|_| Error::met_a_bug())?;
        written.map_err(Error::writing(NAME))
    }
}

/// Writes what `run` gives its sink, until it drops that.
pub fn relayed<T: Send>(
    mut output: impl Write,
    run: impl FnOnce(Relay) -> Result<T> + Send,
) -> Result<T> {
    thread::scope(|scope| {
        let (requests, requested) = channel();
        let (answer, answers) = channel();
        let runner = thread::Builder::new()
            .spawn_scoped(scope, || run(Relay { requests, answers }))
            .map_err(Error::cannot_start)?;
        for bytes in requested {
            answer.send(output.write_all(&bytes)).ok();
        }
        let made = runner.join().map_err(|_| Error::met_a_bug())??;
        output.flush().map_err(Error::writing(NAME))?;
        Ok(made)
    })
}
