//! Finds the inputs and opens the outputs that the command line names.

use std::path::{Path, PathBuf};

use super::console::say_warning;
use super::warnings;
use crate::io::input::{self, Exclusion, Found};
use crate::io::output::{self, Output, Staging};
use crate::io::{OutputFormat, resolved};
use candymill_base::error::Result;

pub fn discover(paths: &[PathBuf], excluded: &[Exclusion]) -> Result<Found> {
    let found = input::discover(paths, excluded)?;
    if let Some((first, count)) = &found.left_out {
        say_warning(&warnings::about_left_out(first, *count));
    }
    Ok(found)
}

/// Opens the outputs of a run that has no others. Fails as [`refuse_names`] and [`output::open`] do.
pub fn open<const N: usize>(
    wanted: [(Option<&Path>, OutputFormat); N],
    found: &Found,
) -> Result<[Option<Output>; N]> {
    let mut outputs = output::open(wanted.map(|(path, _)| path), &found.inputs, &Staging::new())?;
    // This comes second, because its advice to exclude an output must not be given for an input.
    refuse_names(&wanted, found)?;
    if let [only] = &mut Vec::from_iter(outputs.iter_mut().flatten())[..] {
        only.let_reader_leave();
    }
    Ok(outputs)
}

/// Fails if an output's name promises another format, or would make it an input of the next run.
pub fn refuse_names(wanted: &[(Option<&Path>, OutputFormat)], found: &Found) -> Result<()> {
    for &(path, format) in wanted {
        if let Some(path) = path {
            format.refuse_misnamed(path)?;
            found.refuse_output(path, &resolved(path), false)?;
        }
    }
    Ok(())
}
