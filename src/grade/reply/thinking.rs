//! Drops a model's thinking from its reply.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::answer::NoAnswer;
use candymill_base::text::excerpt;

/// The marks that start and end each kind of thinking. An end closes only a start of its own kind.
static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    let named = ["think(?:ing)?", "thought", "reasoning"].map(|name| {
        let name = format!("(?:[a-z0-9_]{{1,16}}:)?{name}");
        [
            format!(r"(?i)[<◁]{name}[>▷]|<\|(?:begin_of|start)_{name}\|>"),
            format!(r"(?i)[<◁]/{name}[>▷]|<\|end(?:_of)?_{name}\|>"),
        ]
    });
    let fixed = [
        [r"\[THINK\]", r"\[/THINK\]"],
        [r"<\|channel>", r"<channel\|>"],
        // The bare words are what is left of gpt-oss's marks when special tokens are stripped.
        [
            r"<\|channel\|>analysis|\A[ \n]*analysis",
            r"<\|channel\|>final<\|message\|>|assistantfinal",
        ],
    ];
    let patterns = named.as_flattened().iter().map(String::as_str).chain(fixed.concat());
    Regex::new_many(&Vec::from_iter(patterns)).expect("the patterns are valid")
});

/// Returns what follows the last end of the thinking, and the last `marker` if one is given. Fails
/// if the thinking has more starts than ends, or if the marker is missing.
pub fn text_after<'a>(text: &'a str, marker: Option<&str>) -> Result<&'a str, NoAnswer> {
    // For each kind, these are its starts less its ends, and its last start.
    let mut kinds = vec![(0_isize, ""); MARKS.pattern_len() / 2];
    let mut from = 0;
    for mark in MARKS.find_iter(text) {
        let pattern = mark.pattern().as_usize();
        let (unclosed, last_start) = &mut kinds[pattern / 2];
        if pattern.is_multiple_of(2) {
            *unclosed += 1;
            *last_start = text[mark.range()].trim_start();
        } else {
            *unclosed -= 1;
            from = mark.end();
        }
    }
    if let Some((_, start)) = kinds.iter().find(|(unclosed, _)| *unclosed > 0) {
        return Err(NoAnswer::StillThinking(excerpt(start.as_bytes())));
    }
    if let Some(marker) = marker {
        from = from.max(text.rfind(marker).ok_or(NoAnswer::NoMarker)? + marker.len());
    }
    Ok(&text[from..])
}
