//! The words that name a row or a column.

use bstr::ByteSlice;

use super::characters::is_any_of;

const ROW_WORDS: [&str; 9] =
    ["row", "fila", "ligne", "linha", "riga", "zeile", "Строка", "строка", "행"];
const COLUMN_WORDS: [&str; 12] = [
    "column",
    "columns",
    "col",
    "cols",
    "columna",
    "colonne",
    "colonna",
    "coluna",
    "spalte",
    "Столбец",
    "столбец",
    "열",
];

pub fn is_row_word(word: &[u8]) -> bool {
    is_named(word, &ROW_WORDS, "r") || ["行", "行目"].iter().any(|end| word.ends_with_str(end))
}

pub fn is_column_word(word: &[u8]) -> bool {
    is_named(word, &COLUMN_WORDS, "c") || ["列", "列目"].iter().any(|end| word.ends_with_str(end))
}

/// Whether it is one of the names, perhaps with a number, or the initial with one.
fn is_named(word: &[u8], names: &[&str], initial: &str) -> bool {
    let name = &word[..word.rfind_not_byteset("0123456789_").map_or(0, |last| last + 1)];
    is_any_of(name, names) || (name.len() < word.len() && is_any_of(name, &[initial]))
}
