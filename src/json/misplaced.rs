//! A level's own keys that stand where they do nothing.

use super::layout::Layout;
use super::level_value::is_given;
use crate::game::Doubt;
use crate::text::excerpt;

const IN_GOAL: &str = "it belongs inside \"goal\"";
const IS_GOAL: &str = "a level's aims go under \"goal\"";
const IN_MECHANICS: &str = "it belongs inside \"mechanics\"";

const ADVICE: [(&str, &str); 8] = [
    ("jelly", IN_GOAL),
    ("collect", IN_GOAL),
    ("total", IN_GOAL),
    ("goals", IS_GOAL),
    ("objective", IS_GOAL),
    ("objectives", IS_GOAL),
    ("pieces", IN_MECHANICS),
    ("specials", IN_MECHANICS),
];

/// Takes a record whose fields are in `layout`. A key that stands twice is named once.
pub fn misplaced_keys(text: &[u8], layout: &Layout) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    layout.for_each_field(text, |field| {
        let found = ADVICE.iter().find(|(name, _)| field.key.is_ignoring_case(text, name));
        if let Some(&(_, advice)) = found.filter(|_| is_given(text, &field.value)) {
            let doubt = Doubt::MisplacedKey { key: excerpt(&text[field.key.span.clone()]), advice };
            if !doubts.contains(&doubt) {
                doubts.push(doubt);
            }
        }
    });
    doubts
}
