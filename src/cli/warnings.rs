//! Words the warnings of the layers below.

use crate::dataset::Warning;
use crate::text::printable;

/// The warning as it follows a record's place.
pub fn about_record(warning: &Warning, settle_first: bool) -> String {
    match warning {
        Warning::Floating => {
            let mut message = "a candy floats above an empty cell: 0 is never a colour".to_owned();
            if !settle_first {
                message += ", and candies fall only after a crush (see --settle-first)";
            }
            message
        }
        Warning::Replaced(fields) => format!(
            "replacing the input's own {}, here and in later records",
            printable(&fields.join(", "))
        ),
    }
}
