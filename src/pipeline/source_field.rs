//! The field that names a record's input.

use crate::buffer::Buffer;
use crate::json::encode::push_string;
use crate::json::rewrite;

pub struct SourceField {
    /// With a comma before it.
    key: String,
}

impl SourceField {
    pub fn new(field: &str) -> Self {
        Self { key: format!(",{}", rewrite::key(field)) }
    }

    /// Adds it to the line that has just been written.
    #[inline(never)]
    pub fn add(&self, name: &str, out: &mut Buffer) {
        out.truncate(out.len() - "}\n".len());
        out.push(self.key.as_bytes());
        push_string(name, out);
        out.push(b"}\n");
    }
}
