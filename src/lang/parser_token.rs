//! The tokens that the parser reads, with their numbers converted.

use super::lexer::{Token, TokenKind, code_tokens};
use super::literal;
use super::syntax_error::SyntaxError;
use super::unsupported::Unsupported;
use super::value::Value;

/// A token of the kinds that the parser reads.
pub enum ParserToken<'a> {
    Name(&'a str),
    Number(Value),
    Symbol(&'a str),
}

pub fn read_tokens<'a>(text: &'a str) -> Result<Vec<ParserToken<'a>>, SyntaxError> {
    let read = |token: Token<'a>| -> Result<ParserToken<'a>, Unsupported> {
        let word = token.text;
        let number = match token.kind {
            TokenKind::Name => return Ok(ParserToken::Name(word)),
            TokenKind::Symbol => return Ok(ParserToken::Symbol(word)),
            TokenKind::Float => literal::float(word),
            TokenKind::Integer if word.to_lowercase().contains("ll") => {
                return Err(format!(
                    "the suffix LL makes `{word}` a constant of 128 bits in OpenCL C; write L for 64"
                ));
            }
            TokenKind::Integer => literal::integer(word),
            _ if word == "." => return Ok(ParserToken::Symbol(word)),
            _ if word.starts_with("/*") => return Err("a comment in it is never closed".into()),
            _ => return Err(format!("it does not read `{word:.1}`")),
        };
        number.map(ParserToken::Number).ok_or_else(|| format!("`{word}` is no number"))
    };
    code_tokens(text)
        .map(|token| read(token).map_err(|why| SyntaxError::new(why, token.span())))
        .collect()
}
