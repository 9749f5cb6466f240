//! The keys that a level's JSON may have, and the advice given for any other key.
//!
//! A misspelt or misplaced key would silently describe a different level, so every key has to be
//! known. A key whose value is null is ignored. So are two kinds of top-level key: a designer's own
//! data, and the results that `candymill play` added to the level earlier.

use std::collections::HashSet;
use std::ops::Range;

use candymill_base::json::{Field, fields, is_given, unquote};
use candymill_base::text::{excerpt, shell};

use crate::goal::Objective;

/// Every key that `candymill play` can add to a level, in the order in which it writes them.
pub const RESULT_KEYS: [&str; 16] = [
    "bot",
    "effort",
    "skill",
    "games",
    "wins",
    "win_rate",
    "win_interval",
    "wins_by_move",
    "moves_made",
    "choices",
    "rounds",
    "crushed",
    "redeals",
    "stuck",
    "lost",
    "hits",
];

/// One of the three objects that make up a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Top,
    Goal,
    Mechanics,
}

impl Section {
    fn keys(self) -> Vec<&'static str> {
        match self {
            Self::Top => vec![
                "rows",
                "cols",
                "colors",
                "moves",
                "board",
                "weights",
                "goal",
                "mechanics",
                "id",
                "tags",
                "meta",
            ],
            Self::Goal => {
                [&["total", "collect", "jelly"][..], &Objective::ALL.map(Objective::name)].concat()
            }
            Self::Mechanics => vec![
                "specials",
                "pieces",
                "spawners",
                "ingredient_spawners",
                "exits",
                "max_ingredients",
            ],
        }
    }

    fn all_keys() -> impl Iterator<Item = (&'static str, Self)> {
        let sections = [Self::Top, Self::Goal, Self::Mechanics].into_iter();
        sections.flat_map(|section| section.keys().into_iter().map(move |key| (key, section)))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Top => "the level",
            Self::Goal => "\"goal\"",
            Self::Mechanics => "\"mechanics\"",
        }
    }

    fn location(self) -> String {
        if self == Self::Top {
            "at the top level".into()
        } else {
            format!("inside {}", self.name())
        }
    }
}

/// The top-level keys that the caller accepts, beside those that any level may have.
#[derive(Clone, Copy, Default)]
pub struct ExtraKeys<'a> {
    /// The keys that the user has declared to be their own data.
    pub keep: &'a [String],
    /// The text that the caller puts before each of the [`RESULT_KEYS`].
    pub prefix: &'a str,
}

/// The known keys of one JSON object, each with the position of its value. Nulls are omitted.
pub struct Values(Vec<(&'static str, Field)>);

impl Values {
    /// Reads the valid JSON object that opens at `start`. Keys match in any letter case.
    ///
    /// Fails at the first key that is unknown or given twice.
    pub fn read(
        text: &[u8],
        start: usize,
        section: Section,
        extra: ExtraKeys<'_>,
    ) -> Result<Self, KeyError> {
        let known = section.keys();
        let spelling = |field: &Field| excerpt(&text[field.key.span.clone()]);
        let mut values = Self(Vec::new());
        let mut seen = HashSet::new();
        let mut unknown = Vec::new();
        for field in fields(text, start) {
            let key = unquote(&text[field.key.span.clone()]);
            if !seen.insert(key.clone()) {
                return Err(KeyError::Twice { section, key: spelling(&field) });
            }
            if !is_given(text, &field.value) {
                continue;
            }
            match known.iter().find(|name| name.eq_ignore_ascii_case(&key)) {
                Some(name) if values.get(name).is_some() => {
                    return Err(KeyError::Twice { section, key: format!("\"{name}\"") });
                }
                Some(name) => values.0.push((name, field)),
                None => unknown.push((key, field)),
            }
        }
        if section == Section::Top {
            remove_tolerated(&mut unknown, text, extra);
        }
        let Some(((key, field), later)) = unknown.split_first() else { return Ok(values) };

        // The advice lists the later unknown keys too, unless they look like typos, so that one
        // `--keep` is enough. That flag splits at commas, so it cannot name a key that has one.
        const MAX_ADVISED: usize = 50;
        let later = later.iter().take(MAX_ADVISED).map(|(key, _)| key);
        let to_keep = [key].into_iter().chain(later.filter(|key| nearest_key(key).is_none()));
        let to_keep = to_keep.filter(|key| !key.contains(',')).cloned().collect();
        Err(KeyError::Unknown { section, key: spelling(field), meant: nearest_key(key), to_keep })
    }

    /// Returns the span of a key's value in the text, or `None` if the key is absent or null.
    pub fn get(&self, name: &str) -> Option<Range<usize>> {
        self.0.iter().find(|(key, _)| *key == name).map(|(_, field)| field.value.clone())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Removes the top-level keys that are no error: those that the user keeps, earlier results, and
/// notes (any unknown key whose value is a string).
fn remove_tolerated(unknown: &mut Vec<(String, Field)>, text: &[u8], extra: ExtraKeys<'_>) {
    // Earlier results may have any prefix. No designer would end a key in `win_interval`, so a key
    // such as `old_win_interval` reveals the prefix `old_`.
    let earlier = unknown.iter().filter_map(|(key, _)| key.strip_suffix("win_interval"));
    let prefixes: HashSet<String> =
        earlier.chain(["", extra.prefix]).map(str::to_ascii_lowercase).collect();
    unknown.retain(|(key, field)| {
        let key = key.to_ascii_lowercase();
        let is_kept = extra.keep.iter().any(|kept| kept.trim().eq_ignore_ascii_case(key.trim()));
        let is_result = RESULT_KEYS
            .iter()
            .any(|name| key.strip_suffix(name).is_some_and(|prefix| prefixes.contains(prefix)));
        let is_note =
            text[field.value.start] == b'"' && Section::all_keys().all(|(name, _)| name != key);
        !(is_kept || is_result || is_note)
    });
}

/// Returns the key of any section that is spelt most like `key`, if one is close.
fn nearest_key(key: &str) -> Option<(&'static str, Section)> {
    // This takes "colours" for "colors" and "columns" for "cols", but not "height" for "weights".
    const MIN_SIMILARITY: f64 = 0.87;
    const MAX_TYPO_LEN: usize = 64;
    let key = (key.len() <= MAX_TYPO_LEN).then(|| key.to_ascii_lowercase())?;
    let rated = Section::all_keys().map(|known| (strsim::jaro_winkler(&key, known.0), known));
    let close = rated.filter(|&(similarity, _)| similarity >= MIN_SIMILARITY);
    close.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, known)| known)
}

/// The reason that a key makes a level invalid. Each `key` includes its quotes, and is safe to
/// print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeyError {
    Twice {
        section: Section,
        key: String,
    },
    Unknown {
        section: Section,
        key: String,
        /// The known key that was probably meant, with its section.
        meant: Option<(&'static str, Section)>,
        /// The keys that the user would have to declare as their own.
        to_keep: Vec<String>,
    },
}

impl KeyError {
    /// Returns the message. `keep_flag` is the flag that accepts more keys, if the caller has one.
    pub fn describe(&self, keep_flag: Option<&str>) -> String {
        let (section, key, meant, to_keep) = match self {
            Self::Twice { section, key } => {
                return format!("{} has {key} twice; keep one", section.name());
            }
            Self::Unknown { section, key, meant, to_keep } => (*section, key, *meant, to_keep),
        };
        let guess = match meant {
            None => String::new(),
            Some((name, home)) if home == section => format!(" (did you mean \"{name}\"?)"),
            Some((name, home)) if key.trim_matches('"').eq_ignore_ascii_case(name) => {
                format!(" (it belongs {})", home.location())
            }
            Some((name, home)) => {
                format!(" (did you mean \"{name}\", {}?)", home.location())
            }
        };
        let advice = if section == Section::Top {
            let keep_flag = keep_flag.filter(|_| !to_keep.is_empty());
            let flag = keep_flag.and_then(|flag| shell::flag(flag, &to_keep.join(",")));
            let or_keep = flag.map(|flag| format!(", or pass {flag}")).unwrap_or_default();
            format!("if it is your own data, move it into \"meta\"{or_keep}")
        } else {
            format!("its keys are \"{}\"", section.keys().join("\", \""))
        };
        format!("{} has the unknown key {key}{guess}; {advice}", section.name())
    }
}
