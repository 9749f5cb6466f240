//! `run` for the library: from a reader to a writer.

use std::io::{Read, Write};

use super::collector::Totals;
use super::options::Options;
use super::relay::relayed;
use super::run::run;
use super::stabilize::Stabilize;
use crate::io::input::Input;
use crate::stats::Stats;
use candymill_base::error::Error;

/// Stabilizes every board in `input` and writes one line for each to `output`, in input order.
///
/// This is `candymill run`: it takes the same input forms, compressed ones included, and uses
/// bounded memory. After a bad record, `output` holds exactly the results before it. The input
/// is `'static` because it is read on a thread that an error does not wait for.
///
/// ```
/// let input = r#"{"id":7,"board":[[1,2,3],[4,4,4]]}"#;
/// let mut output = Vec::new();
/// let stats = candymill::process(input.as_bytes(), &mut output, &candymill::Options::default())?;
/// assert_eq!(output, b"{\"id\":7,\"board\":[[0,0,0],[1,2,3]],\"rounds\":1,\"crushed\":3}\n");
/// assert_eq!(stats.crushed, 3);
/// # Ok::<(), candymill::Error>(())
/// ```
pub fn process(
    input: impl Read + Send + 'static,
    output: impl Write,
    options: &Options,
) -> Result<Stats, Error> {
    let task = Stabilize::new(options)?;
    let inputs = vec![Input::stream("<input>", input)];
    relayed(output, |sink| run(task, inputs, options, sink, &mut Totals::default()).1)
}
