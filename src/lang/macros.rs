//! Expands the plain macros of a step's preamble, so that the host can read the step.

use super::lexer::{Token, TokenKind, code_tokens};
use super::scan::without_comments;
use std::collections::HashMap;

/// Macros that call each other may multiply a text's length.
const MAX_TOKENS: usize = 1 << 16;
const MAX_DEPTH: usize = 32;

struct Macro<'a> {
    /// `None` if it takes no brackets.
    parameters: Option<Vec<&'a str>>,
    body: Vec<Token<'a>>,
}

/// `None` where only a compiler can tell: the preamble has another directive than `#define` or `#pragma`, or a macro
/// is misused. A text that uses no macro comes back as it is.
pub fn expand_macros(text: &str, preamble: &str) -> Option<String> {
    let preamble = without_comments(&preamble.replace("\\\n", " "));
    let (mut macros, mut is_certain) = (HashMap::new(), true);
    for line in preamble.lines().filter_map(|line| line.trim_start().strip_prefix('#')) {
        match &Vec::from_iter(code_tokens(line))[..] {
            [word, name, rest @ ..] if word.text == "define" => {
                macros.insert(name.text, Macro::new(name, rest)?);
            }
            words => is_certain &= words.first().is_some_and(|word| word.text == "pragma"),
        }
    }
    let tokens = Vec::from_iter(code_tokens(text));
    if !tokens.iter().any(|token| macros.contains_key(token.text)) {
        return Some(text.to_owned());
    }
    let mut expansion = Expansion { macros: &macros, words: Vec::new(), tokens_left: MAX_TOKENS };
    expansion.add(&tokens, 0).filter(|()| is_certain).map(|()| expansion.words.join(" "))
}

impl<'a> Macro<'a> {
    fn new(name: &Token<'a>, rest: &[Token<'a>]) -> Option<Self> {
        let end_of_name = name.start + name.text.len();
        if !rest.first().is_some_and(|next| next.text == "(" && next.start == end_of_name) {
            return Some(Self { parameters: None, body: rest.to_vec() });
        }
        let (parameters, body) = split_arguments(rest)?;
        let names = parameters.iter().flat_map(|tokens| tokens.iter().map(|token| token.text));
        Some(Self { parameters: Some(names.collect()), body: body.to_vec() })
    }
}

type Arguments<'t, 'a> = (Vec<&'t [Token<'a>]>, &'t [Token<'a>]);

/// `tokens` begin with a bracket. Gives what stands between its commas, and what follows its end.
fn split_arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<Arguments<'t, 'a>> {
    let (mut arguments, mut start, mut depth) = (Vec::new(), 1, 0);
    for (index, token) in tokens.iter().enumerate() {
        match (token.text, depth) {
            ("(", _) => depth += 1,
            (_, 0) => return None,
            (",", 1) => arguments.push(&tokens[std::mem::replace(&mut start, index + 1)..index]),
            (")", 1) => {
                arguments.push(&tokens[start..index]);
                return Some((arguments, &tokens[index + 1..]));
            }
            (")", _) => depth -= 1,
            _ => {}
        }
    }
    None
}

struct Expansion<'m, 'a> {
    macros: &'m HashMap<&'a str, Macro<'a>>,
    words: Vec<&'a str>,
    tokens_left: usize,
}

impl<'a> Expansion<'_, 'a> {
    fn add(&mut self, mut tokens: &[Token<'a>], depth: usize) -> Option<()> {
        self.tokens_left =
            self.tokens_left.checked_sub(tokens.len()).filter(|_| depth < MAX_DEPTH)?;
        while let Some((token, rest)) = tokens.split_first() {
            tokens = rest;
            match self.macros.get(token.text).filter(|_| token.kind == TokenKind::Name) {
                None => self.words.push(token.text),
                Some(Macro { parameters: None, body }) => self.add(body, depth + 1)?,
                Some(Macro { parameters: Some(names), body }) => {
                    let arguments;
                    (arguments, tokens) = split_arguments(rest)?;
                    let mut replaced = Vec::new();
                    for token in body {
                        match names.iter().position(|name| *name == token.text) {
                            Some(index) => replaced.extend_from_slice(arguments.get(index)?),
                            None => replaced.push(*token),
                        }
                        self.tokens_left.checked_sub(replaced.len())?;
                    }
                    self.add(&replaced, depth + 1)?;
                }
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_macros_are_expanded_and_doubtful_ones_are_not() {
        let expand = |preamble: &str| expand_macros("x = M(f(x, 1), M(y, K));", preamble);
        let expanded = expand("#define K (3)\n#define M(a, b) \\\n a * b // both").unwrap();
        assert_eq!(expanded.replace(' ', ""), "x=f(x,1)*y*(3);");
        assert_eq!(expand("#if A\nint g();\n#endif").unwrap(), "x = M(f(x, 1), M(y, K));");
        assert_eq!(expand("#if A\n#define K 1\n#endif"), None);
        assert_eq!(expand("#define K K K"), None);
    }
}
