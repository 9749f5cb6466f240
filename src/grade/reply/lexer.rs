//! The lexer for a model's replies. It cuts text into tokens, and drops markup that means nothing.
//!
//! It is driven by one table, [`PATTERNS`], which is compiled into a single multi-pattern regex.
//! Every character but a space matches some pattern, so lexing never fails. A *mark* (a tag or
//! special token) that is not in the table is recorded, so that the strict rule can refuse the
//! reply. The [parent module](super) explains that rule, and its labels, draft_starts and hedges.

use std::sync::LazyLock;

use candymill_base::text::excerpt;
use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input};

use self::Action::{DraftLabel, Emit, Ignore, OpeningBox, OpeningMarkup, UnknownMark};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// A number. Its value is `None` if it has a nonzero fraction, or does not fit an `i32`.
    Number(Option<i32>),
    Open(Bracket),
    Close(Bracket),
    Comma,
    Pipe,
    Ampersand,
    /// A semicolon, or LaTeX's `\\`.
    RowEnd,
    Newline,
    /// The line of dashes under the header of a Markdown table.
    TableRule,
    FullStop,
    /// A colon or an equals sign.
    Colon,
    Hash,
    /// The tag `<answer>`.
    AnswerTag,
    /// The tag `</answer>`.
    AnswerEndTag,
    /// LaTeX's `\boxed`.
    Boxed,
    /// A word that may stand before an answer because it cannot cast doubt on it, such as "the" or
    /// "board".
    PlainWord {
        /// Whether the word is "final" or "answer", one of which a label must have.
        declares: bool,
    },
    /// Any word that is not a plain word.
    Word,
    /// Any text that no other token stands for.
    Other,
}

/// A kind of bracket. A closing bracket matches only an opening one of its own kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Square,
    Round,
    Curly,
    /// One of LaTeX's matrix environments.
    Environment,
}

/// What the lexer does with the text that a pattern matches.
enum Action {
    Emit(Token),
    Ignore,
    /// Drops markup that opens something, such as a code fence, and sets [`Lexed::ends_open`].
    OpeningMarkup,
    /// Acts as `OpeningMarkup` does, and also starts a [draft](Lexed::draft_starts).
    OpeningBox,
    /// Emits a word that only looks like a declaration, and starts a [draft](Lexed::draft_starts).
    DraftLabel,
    /// Records a mark with which an unknown model may open its thinking, or someone else's turn.
    UnknownMark,
}

/// The lexer's patterns, each with its action. The first that matches wins, and letter case is
/// ignored. Word boundaries are ASCII's, because Unicode's would rule out the regex crate's fast
/// engine.
#[rustfmt::skip]
const PATTERNS: &[(&str, Action)] = &[
    (r"^[-|: ]*(?:---|:-)[-|: ]*$", Emit(Token::TableRule)),
    // A table's header is not lexed as words, so that a draft goes on to the rows below it.
    (r"^ *\|[0-9| ]*[a-z][a-z0-9| ]*\n[-|: ]*(?:---|:-)[-|: ]*$", Emit(Token::Other)),
    (r"<answer>", Emit(Token::AnswerTag)),
    (r"</answer>", Emit(Token::AnswerEndTag)),
    (r"\\boxed(?-u:\b)", Emit(Token::Boxed)),
    (r"\\begin\{(?:[bp]?matrix|array\}\{[lcr| ]*)\}", Emit(Token::Open(Bracket::Environment))),
    (r"\\end\{(?:[bp]?matrix|array)\}", Emit(Token::Close(Bracket::Environment))),

    (r"<\|(?:begin_of|start)_box\|>", OpeningBox),
    (r"\\f(?:rame)?box(?-u:\b)|(?:最终)?答案", DraftLabel),
    (r"```(?:think|thought|reason)[a-z]*|&lt;/?[a-z_:]+&gt;", UnknownMark),
    (r"```(?:json|python|text|plaintext)(?-u:\b)|\\left(?-u:\b)|\\[\[(]", OpeningMarkup),
    (r"<(?:response|solution|output)>|<\|(?:begin_of|start)_(?:response|solution)\|>", OpeningMarkup),
    (r#"`|\*\*|\$|"|\\(?:hline|right)(?-u:\b)|\\[\])]"#, Ignore),
    (r"</(?:response|solution|output)>|<\|end(?:_of)?_(?:response|solution|box)\|>", Ignore),
    (r"</s>|<eos>|<end_of_turn>|<turn\|>|<\|(?:im_end|eot_id|endoftext|return|end▁of▁sentence)\|>", Ignore),
    (r"[<◁][/|]?[\pL_][^<>◁▷\n]*[>▷]|<!--|[a-z]*assistant(?:analysis|commentary)", UnknownMark),
    (r"\[/?(?:(?-i:[A-Z_]{4}[A-Z_ ]*)|think|thinking|thought|reasoning)\]", UnknownMark),
    (r"^(?:Human|User):|^Here is my thought process:|^Thinking\.\.\. *$", UnknownMark),

    // In `1-2`, the dash is not a minus sign.
    (r"(?:(?-u:\B)-)?[0-9]+(?:\.[0-9]+)?", Emit(Token::Number(None))),
    // An underscore joins the words of a name such as `final_board`.
    (r"(?:final|answer)(?:_|(?-u:\b))", Emit(Token::PlainWord { declares: true })),
    (r"(?:so|thus|therefore|here|the|my|stable|board|grid|solution|result|output|is)(?:_|(?-u:\b))",
        Emit(Token::PlainWord { declares: false })),
    (r"\pL+", Emit(Token::Word)),
    (r"\[", Emit(Token::Open(Bracket::Square))),
    (r"\(", Emit(Token::Open(Bracket::Round))),
    (r"\{", Emit(Token::Open(Bracket::Curly))),
    (r"\]", Emit(Token::Close(Bracket::Square))),
    (r"\)", Emit(Token::Close(Bracket::Round))),
    (r"\}", Emit(Token::Close(Bracket::Curly))),
    (r",", Emit(Token::Comma)),
    (r"\|", Emit(Token::Pipe)),
    (r"&", Emit(Token::Ampersand)),
    (r";|\\\\", Emit(Token::RowEnd)),
    (r"\n", Emit(Token::Newline)),
    (r"\.", Emit(Token::FullStop)),
    (r"[:=]", Emit(Token::Colon)),
    (r"#", Emit(Token::Hash)),
    (r"[^ ]", Emit(Token::Other)),
];

/// The regex of all the [`PATTERNS`], in which a match's pattern id is its index in that table.
static LEXER: LazyLock<Regex> = LazyLock::new(|| {
    // A match includes the spaces before it, which saves a search for each word.
    let patterns = PATTERNS.iter().map(|(pattern, _)| format!("(?im) *(?:{pattern})"));
    Regex::new_many(&Vec::from_iter(patterns)).expect("the patterns are valid")
});

/// The tokens of a reply, and what the lexer noticed about its markup.
#[derive(Default)]
pub struct Lexed {
    /// The tokens, of which the last is always a line break.
    pub tokens: Vec<Token>,
    /// The index of the token after each mark, such as `\fbox`, that cannot declare the answer but
    /// can start a draft.
    pub draft_starts: Vec<usize>,
    /// An excerpt of the first mark that looks like a tag and is not known.
    pub first_unknown_mark: Option<String>,
    /// Whether the reply looks cut off, because markup opens after its last number or it ends in a
    /// separator.
    pub ends_open: bool,
}

/// Turns full-width marks into ASCII, and tabs, carriage returns and wide spaces into spaces.
pub fn normalize(text: &str) -> String {
    const FULL_WIDTH_OFFSET: u32 = '！' as u32 - '!' as u32;
    let plain = |character| match character {
        '\t' | '\r' | '\u{a0}' | '\u{3000}' => ' ',
        '。' => '.',
        '！'..='～' => char::from((character as u32 - FULL_WIDTH_OFFSET) as u8),
        other => other,
    };
    text.chars().map(plain).collect()
}

/// Cuts text that has been [normalized](normalize) into tokens.
pub fn lex(text: &str) -> Lexed {
    let mut lexed = Lexed::default();
    for found in LEXER.find_iter(Input::new(text).anchored(Anchored::Yes)) {
        let matched = text[found.range()].trim_start_matches(' ');
        match PATTERNS[found.pattern().as_usize()].1 {
            // The table's `Number(None)` is a placeholder, and the value is parsed here.
            Emit(Token::Number(_)) => {
                let (whole, fraction) = matched.split_once('.').unwrap_or((matched, ""));
                let value =
                    whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'));
                lexed.tokens.push(Token::Number(value));
                lexed.ends_open = false;
            }
            Emit(token) => lexed.tokens.push(token),
            Ignore => {}
            OpeningMarkup => lexed.ends_open = true,
            OpeningBox => {
                lexed.ends_open = true;
                lexed.draft_starts.push(lexed.tokens.len());
            }
            DraftLabel => {
                lexed.tokens.push(Token::Word);
                lexed.draft_starts.push(lexed.tokens.len());
            }
            UnknownMark => {
                lexed.tokens.push(Token::Other);
                lexed.first_unknown_mark.get_or_insert_with(|| excerpt(matched.as_bytes()));
            }
        }
    }
    lexed.tokens.push(Token::Newline);
    lexed.ends_open |= text.trim_end().ends_with([',', ';', '\\']);
    lexed
}
