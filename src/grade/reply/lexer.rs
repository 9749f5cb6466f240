//! Cuts a reply into tokens, and ignores the markup that is known to mean nothing.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input};

use self::Action::{Emit, ForeignLabel, Ignore, OpeningBox, OpeningMarkup, UnknownMark};
use candymill_base::text::excerpt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// `None` if it has a fraction, or is too large for a cell.
    Number(Option<i32>),
    Open(Bracket),
    Close(Bracket),
    Comma,
    Pipe,
    Ampersand,
    RowEnd,
    Newline,
    TableRule,
    FullStop,
    Colon,
    Hash,
    AnswerTag,
    AnswerEndTag,
    Boxed,
    /// A word that may stand before an answer, because it cannot cast doubt on it.
    PlainWord {
        declares: bool,
    },
    Word,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Square,
    Round,
    Curly,
    /// One of LaTeX's matrix environments.
    Environment,
}

enum Action {
    Emit(Token),
    Ignore,
    /// Markup that is ignored, except that it shows that more was to come.
    OpeningMarkup,
    /// Such markup, which also sets a [draft](Lexed::drafts) apart.
    OpeningBox,
    /// A word that sets a draft apart.
    ForeignLabel,
    /// A model that we do not know may open its thinking, or someone else's turn, with this.
    UnknownMark,
}

/// The first pattern that matches counts. Letter case does not. Word boundaries are ASCII's, because
/// Unicode's would rule out the crate's fast engine.
#[rustfmt::skip]
const RULES: &[(&str, Action)] = &[
    (r"^[-|: ]*(?:---|:-)[-|: ]*$", Emit(Token::TableRule)),
    // A table's header is no word, so that a draft goes on to the rows below it.
    (r"^ *\|[0-9| ]*[a-z][a-z0-9| ]*\n[-|: ]*(?:---|:-)[-|: ]*$", Emit(Token::Other)),
    (r"<answer>", Emit(Token::AnswerTag)),
    (r"</answer>", Emit(Token::AnswerEndTag)),
    (r"\\boxed(?-u:\b)", Emit(Token::Boxed)),
    (r"\\begin\{(?:[bp]?matrix|array\}\{[lcr| ]*)\}", Emit(Token::Open(Bracket::Environment))),
    (r"\\end\{(?:[bp]?matrix|array)\}", Emit(Token::Close(Bracket::Environment))),

    (r"<\|(?:begin_of|start)_box\|>", OpeningBox),
    (r"\\f(?:rame)?box(?-u:\b)|(?:最终)?答案", ForeignLabel),
    (r"```(?:think|thought|reason)[a-z]*|&lt;/?[a-z_:]+&gt;", UnknownMark),
    (r"```(?:json|python|text|plaintext)(?-u:\b)|\\left(?-u:\b)|\\[\[(]", OpeningMarkup),
    (r"<(?:response|solution|output)>|<\|(?:begin_of|start)_(?:response|solution)\|>", OpeningMarkup),
    (r#"`|\*\*|\$|"|\\(?:hline|right)(?-u:\b)|\\[\])]"#, Ignore),
    (r"</(?:response|solution|output)>|<\|end(?:_of)?_(?:response|solution|box)\|>", Ignore),
    (r"</s>|<eos>|<end_of_turn>|<turn\|>|<\|(?:im_end|eot_id|endoftext|return|end▁of▁sentence)\|>", Ignore),
    (r"[<◁][/|]?[\pL_][^<>◁▷\n]*[>▷]|<!--|[a-z]*assistant(?:analysis|commentary)", UnknownMark),
    (r"\[/?(?:(?-i:[A-Z_]{4}[A-Z_ ]*)|think|thinking|thought|reasoning)\]", UnknownMark),
    (r"^(?:Human|User):|^Here is my thought process:|^Thinking\.\.\. *$", UnknownMark),

    // In `1-2`, the dash is no sign.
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

static LEXER: LazyLock<Regex> = LazyLock::new(|| {
    // A match takes the spaces before it along, which saves a search for each word.
    let patterns = RULES.iter().map(|(pattern, _)| format!("(?im) *(?:{pattern})"));
    Regex::new_many(&Vec::from_iter(patterns)).expect("the patterns are valid")
});

#[derive(Default)]
pub struct Lexed {
    /// They end in a line break.
    pub tokens: Vec<Token>,
    /// The indices of the tokens after marks that declare no answer, but show a hedge if another follows.
    pub drafts: Vec<usize>,
    pub first_unknown_mark: Option<String>,
    /// Whether markup opens after the last number, or the text ends in a separator.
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

/// Takes text that has been [normalized](normalize).
pub fn lex(text: &str) -> Lexed {
    let mut lexed = Lexed::default();
    for found in LEXER.find_iter(Input::new(text).anchored(Anchored::Yes)) {
        let piece = text[found.range()].trim_start_matches(' ');
        match RULES[found.pattern().as_usize()].1 {
            Emit(Token::Number(_)) => {
                let (whole, fraction) = piece.split_once('.').unwrap_or((piece, ""));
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
                lexed.drafts.push(lexed.tokens.len());
            }
            ForeignLabel => {
                lexed.tokens.push(Token::Word);
                lexed.drafts.push(lexed.tokens.len());
            }
            UnknownMark => {
                lexed.tokens.push(Token::Other);
                lexed.first_unknown_mark.get_or_insert_with(|| excerpt(piece.as_bytes()));
            }
        }
    }
    lexed.tokens.push(Token::Newline);
    lexed.ends_open |= text.trim_end().ends_with([',', ';', '\\']);
    lexed
}
