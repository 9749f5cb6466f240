//! What all pages share. They need no other file, and have no script.

use html_escape::encode_text;

use crate::text::printable;

const STYLE: &str = "\
body { font: 16px/1.4 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 860px; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
p, dt, small { color: #6b6b6b; overflow-wrap: anywhere }
dl { display: grid; grid-template-columns: repeat(auto-fill, minmax(190px, 1fr)); gap: .6rem }
dl div { background: #f5f6f7; border-radius: 6px; padding: .6rem .8rem }
dd { margin: 0; font-size: 1.25rem; font-weight: 600; overflow-wrap: anywhere }
small { display: block; font-size: .8rem; font-weight: 400 }
svg { max-width: 100%; height: auto }
.scrolls { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th { color: #6b6b6b; font-size: .85rem; font-weight: 400 }
th, td { padding: .3rem .5rem; border-bottom: 1px solid #e2e2e2; text-align: right; white-space: nowrap }";

pub const CLOSING: &str = "</html>\n";

/// Both arguments are trusted.
pub fn opening(title: &str, own_style: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>{title}</title>\n<style>\n{STYLE}\n{own_style}\n</style>\n"
    )
}

/// A user's text, as it may stand between tags.
pub fn text(given: &str) -> String {
    encode_text(&printable(given)).into()
}

/// A paragraph that names the files that a page comes from.
pub fn sources(names: &[String]) -> String {
    const MOST_NAMED: usize = 5;
    let mut named = names[..names.len().min(MOST_NAMED)].join(", ");
    if names.len() > MOST_NAMED {
        named += &format!(" and {} more", names.len() - MOST_NAMED);
    }
    format!("<p>From {}</p>\n", text(&named))
}

pub fn table(class: &str, header: &str, rows: impl Iterator<Item = String>) -> String {
    let rows: String = rows.collect();
    format!(
        "<div class=\"scrolls\"><table class=\"{class}\">\n<tr>{header}</tr>\n{rows}</table></div>\n"
    )
}

/// Escapes the texts.
pub fn cells<const N: usize>(tag: &str, texts: [impl AsRef<str>; N]) -> String {
    texts.map(|text| format!("<{tag}>{}</{tag}>", encode_text(&text))).concat()
}
