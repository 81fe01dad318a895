//! Splits OpenCL C into tokens. It accepts any text, and the tokens put together are that text.

use logos::{Lexer, Logos};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
pub enum TokenKind {
    #[regex(r"\s+")]
    Blank,
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    Comment,
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?[fFhH]?")]
    #[regex("[0-9]+[eE][-+]?[0-9]+[fFhH]?")]
    Float,
    #[regex("(0[xX][0-9a-fA-F]+|[0-9]+)[uUlL]*")]
    Integer,
    #[regex(r"<<=?|>>=?|\+\+|--|&&|\|\||[-+*/%&|^<>=!]=?|[~?:;,(){}\[\]]")]
    Symbol,
    #[token("\"", string)]
    String,
    #[regex(r"'([^'\\\n]|\\[^\n])'")]
    Character,
    /// Anything else, such as the dot of a swizzle, or a comment or string that is never closed.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// Where it begins in the whole text.
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> super::syntax::Span {
        super::syntax::Span { start: self.start, end: self.start + self.text.len() }
    }
}

pub fn tokenize(text: &str) -> impl Iterator<Item = Token<'_>> {
    let spanned = TokenKind::lexer(text).spanned();
    spanned.map(|(kind, span)| Token {
        kind: kind.unwrap_or(TokenKind::Other),
        start: span.start,
        text: &text[span],
    })
}

/// The tokens that a compiler would see: all but blanks and comments.
pub fn code_tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    tokenize(text).filter(|token| !matches!(token.kind, TokenKind::Blank | TokenKind::Comment))
}

fn line_comment(lexer: &mut Lexer<'_, TokenKind>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find('\n').unwrap_or(rest.len()));
}

fn block_comment(lexer: &mut Lexer<'_, TokenKind>) -> bool {
    let length = lexer.remainder().find("*/").map(|end| end + "*/".len());
    take_until_closed(lexer, length)
}

fn string(lexer: &mut Lexer<'_, TokenKind>) -> bool {
    let mut is_escaped = false;
    let end = lexer.remainder().bytes().position(|byte| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    });
    take_until_closed(lexer, end.map(|end| end + 1))
}

/// A token that is never closed takes the rest of the text, so that no text is searched twice.
fn take_until_closed(lexer: &mut Lexer<'_, TokenKind>, length: Option<usize>) -> bool {
    lexer.bump(length.unwrap_or(lexer.remainder().len()));
    length.is_some()
}
