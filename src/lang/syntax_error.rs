//! Why the parser stopped, and where.

use super::syntax::Span;
use super::unsupported::Unsupported;

pub struct SyntaxError {
    pub why: Unsupported,
    /// The token at fault. It is empty if the text ended too soon.
    pub span: Span,
    /// Whether that token is a variable or a function that the host does not know.
    pub is_unknown_name: bool,
}

impl SyntaxError {
    pub(super) fn new(why: impl Into<Unsupported>, span: Span) -> Self {
        Self { why: why.into(), span, is_unknown_name: false }
    }

    pub(super) fn unknown_name(name: &str, span: Span) -> Self {
        Self { why: format!("it does not know `{name}`"), span, is_unknown_name: true }
    }
}
