//! What the tokens alone tell about a text. Unlike the parser, this works on any OpenCL C,
//! including inline assembly, macros and swizzles.

use super::lexer::{Token, TokenKind, code_tokens, tokenize};
use super::operator::BinaryOperator;
use super::syntax::Span;

/// The tokens of a text, without its blanks and comments.
pub struct Tokens<'a>(Vec<Token<'a>>);

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(code_tokens(text).collect())
    }

    /// Every identifier, and every word inside a string, since a string may hold assembly.
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
        (self.0.iter())
            .filter(|token| matches!(token.kind, TokenKind::Name | TokenKind::String))
            .flat_map(move |token| token.text.split(is_separator))
            .filter(|word| !word.is_empty())
    }

    pub fn texts(&self) -> Vec<&'a str> {
        self.0.iter().map(|token| token.text).collect()
    }

    /// The place of the first token with such a text.
    pub fn find(&self, is_wanted: impl Fn(&str) -> bool) -> Option<Span> {
        self.0.iter().find(|token| is_wanted(token.text)).map(Token::span)
    }

    pub fn first_assignment(&self) -> Option<Span> {
        self.find(is_assignment)
    }

    /// The name in each call of a function or a macro, in order.
    pub fn calls(&self) -> impl Iterator<Item = &'a str> {
        self.names_before(|symbol| symbol == "(")
    }

    /// The name on the left of each assignment, such as `x =` or `x <<=`, in order.
    pub fn assigned_names(&self) -> impl Iterator<Item = &'a str> {
        self.names_before(is_assignment)
    }

    /// The same, and also each name whose element or lane is assigned, as in `a[i].x = 1`.
    pub fn assigned_objects(&self) -> Vec<&'a str> {
        // The last name that began an operand, at each depth of square brackets.
        let (mut operands, mut assigned, mut previous) = (vec![""], Vec::new(), "");
        for token in &self.0 {
            match (token.kind, token.text, operands.last_mut()) {
                (TokenKind::Name, name, Some(operand)) if previous != "." => *operand = name,
                (TokenKind::Symbol, "[", _) => operands.push(""),
                (TokenKind::Symbol, "]", _) => drop(operands.pop()),
                (TokenKind::Symbol, symbol, Some(operand)) if is_assignment(symbol) => {
                    assigned.push(*operand)
                }
                _ => {}
            }
            previous = token.text;
        }
        assigned
    }

    /// Roughly how many operations the text holds: its operators, its calls, and the instructions
    /// in its strings of assembly.
    pub fn operations(&self) -> usize {
        let is_operator = |symbol: &str| {
            let bare = symbol.strip_suffix('=').unwrap_or(symbol);
            [symbol, bare].into_iter().any(|symbol| BinaryOperator::from_symbol(symbol).is_some())
                || matches!(symbol, "~" | "!" | "?" | "++" | "--")
        };
        let in_token = |token: &Token<'_>| match token.kind {
            TokenKind::Symbol => is_operator(token.text).into(),
            TokenKind::String => {
                token.text.matches(';').count().max(token.text.matches("\\n").count())
            }
            _ => 0,
        };
        let is_free = |name: &str| {
            name.starts_with("as_") || matches!(name, "guard" | "asm" | "__asm__" | "volatile")
        };
        self.0.iter().map(in_token).sum::<usize>()
            + self.calls().filter(|name| !is_free(name)).count()
    }

    /// The first `return`, `goto` to a label that the text lacks, or `break` or `continue` that is in none of the text's own loops.
    pub fn jump_out(&self) -> Option<&'a str> {
        // Each loop or switch that is open, with the depth of brackets at which its statement ends.
        let (mut open, mut depth) = (Vec::<(&str, usize)>::new(), 0usize);
        let is_code =
            |token: &&Token<'_>| matches!(token.kind, TokenKind::Name | TokenKind::Symbol);
        let words = Vec::from_iter(self.0.iter().filter(is_code).map(|token| token.text));
        for (index, word) in words.iter().copied().enumerate() {
            match word {
                "for" | "while" | "do" | "switch" => open.push((word, depth)),
                "(" | "{" => depth += 1,
                ")" | "}" => depth = depth.saturating_sub(1),
                "return" => return Some(word),
                "goto"
                    if !words
                        .windows(2)
                        .any(|pair| Some(&pair[0]) == words.get(index + 1) && pair[1] == ":") =>
                {
                    return Some(word);
                }
                "break" if open.is_empty() => return Some(word),
                "continue" if open.iter().all(|(kind, _)| *kind == "switch") => return Some(word),
                _ => {}
            }
            if matches!(word, ";" | "}") && words.get(index + 1) != Some(&"else") {
                open.retain(|(_, start)| *start < depth);
            }
        }
        None
    }

    fn names_before(&self, is_wanted: fn(&str) -> bool) -> impl Iterator<Item = &'a str> {
        (self.0.windows(2))
            .filter(|pair| (pair[0].kind, pair[1].kind) == (TokenKind::Name, TokenKind::Symbol))
            .filter(move |pair| is_wanted(pair[1].text))
            .map(|pair| pair[0].text)
    }
}

fn is_assignment(symbol: &str) -> bool {
    symbol.ends_with('=') && BinaryOperator::from_symbol(symbol).is_none()
}

/// The text with a space in place of each comment.
pub fn without_comments(text: &str) -> String {
    tokenize(text)
        .map(|token| if token.kind == TokenKind::Comment { " " } else { token.text })
        .collect()
}

/// The text with other identifiers in place of some. Strings and comments stay as they are.
pub fn renamed(text: &str, names: &[(&str, &str)]) -> String {
    let pieces = tokenize(text).map(|token| {
        let known =
            names.iter().find(|(old, _)| token.kind == TokenKind::Name && *old == token.text);
        known.map_or(token.text, |(_, new)| new)
    });
    pieces.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_the_parser_refuses_is_still_scanned() {
        let tokens = Tokens::new(
            "y.s0 = F(x); /* z = 1; */ asm(\"add p; // \\\"\" : \"+r\"(x)); w <<= x <= 2; // u = 1",
        );
        let words: Vec<&str> = tokens.words().collect();
        assert_eq!(words, ["y", "s0", "F", "x", "asm", "add", "p", "r", "x", "w", "x"]);
        assert_eq!(tokens.calls().collect::<Vec<_>>(), ["F", "asm"]);
        assert_eq!(tokens.assigned_names().collect::<Vec<_>>(), ["s0", "w"]);
    }

    #[test]
    fn only_a_jump_out_of_the_text_is_found() {
        for (text, expected) in [
            ("if (x) break;", Some("break")),
            ("for (int i = 0; i < 2; i++) x++; continue;", Some("continue")),
            ("switch (x) { case 1: continue; }", Some("continue")),
            ("while (x) { return; }", Some("return")),
            ("goto out;", Some("goto")),
            ("for (;;) if (x) y++; else break;", None),
            ("do { if (x) { continue; } break; } while (y); switch (x) { case 1: break; }", None),
        ] {
            assert_eq!(Tokens::new(text).jump_out(), expected, "{text}");
        }
    }

    #[test]
    fn only_comments_are_removed() {
        for (text, expected) in [
            ("a/* b\n */c // d\ne", "a c  \ne"),
            ("f(\"//\") // g", "f(\"//\")  "),
            ("x += '\"'; // é", "x += '\"';  "),
            ("é \\\n 1e 0x 'ab' /* open", "é \\\n 1e 0x 'ab' /* open"),
        ] {
            assert_eq!(without_comments(text), expected);
        }
    }
}
