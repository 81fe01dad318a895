//! Parses tokens into a syntax tree, by recursive descent.

use super::builtins::Builtin;
use super::conversion::Conversion;
use super::element::ElementType;
use super::lexer::code_tokens;
use super::operator::{BinaryOperator, Unary};
use super::parser_token::{ParserToken, read_tokens};
use super::scalar::Scalar;
use super::scope::Scope;
use super::syntax::{Expression, Slot, Span, Statement, SyntaxTree, Type};
use super::syntax_error::SyntaxError;
use super::unsupported::Unsupported;
use super::value::Value;
use super::warp::CrossLane;
use std::collections::HashMap;
use std::ops::Range;

/// Bounds the height of the tree, and with it the stack that parsing and evaluating need.
const MAX_DEPTH: usize = 200;

impl SyntaxTree {
    /// `variables` take the first slots, in order. The text may index `buffers` by name, and the
    /// type `T` in it stands for `main_type`.
    pub fn parse(
        text: &str,
        main_type: Scalar,
        variables: &[&str],
        buffers: &[&str],
    ) -> Result<Self, Unsupported> {
        Self::parse_located(text, main_type, variables, buffers).map_err(|error| error.why)
    }

    /// The error also has the place of the token at fault.
    pub fn parse_located(
        text: &str,
        main_type: Scalar,
        variables: &[&str],
        buffers: &[&str],
    ) -> Result<Self, SyntaxError> {
        let mut parser = Parser {
            tokens: read_tokens(text)?,
            spans: code_tokens(text).map(|token| token.span()).collect(),
            end: Span { start: text.len(), end: text.len() },
            position: 0,
            depth: 0,
            crosses_lanes: false,
            main_type,
            scope: Scope::default(),
            buffers: buffers.iter().copied().zip(0..).collect(),
        };
        for name in variables {
            parser.scope.declare(name);
        }
        let mut body = Vec::new();
        while parser.peek(0).is_some() {
            parser.statement(&mut body)?;
        }
        Ok(Self { body, slots: parser.scope.slots(), crosses_lanes: parser.crosses_lanes })
    }
}

struct Parser<'a> {
    tokens: Vec<ParserToken<'a>>,
    spans: Vec<Span>,
    end: Span,
    position: usize,
    depth: usize,
    crosses_lanes: bool,
    main_type: Scalar,
    scope: Scope<'a>,
    buffers: HashMap<&'a str, usize>,
}

type Parsed<T> = Result<T, SyntaxError>;

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> Option<&ParserToken<'a>> {
        self.tokens.get(self.position + ahead)
    }

    /// The name or symbol that is `ahead` tokens past the current one. It is empty for a number and
    /// at the end of the text.
    fn word(&self, ahead: usize) -> &'a str {
        match self.peek(ahead) {
            Some(ParserToken::Name(word) | ParserToken::Symbol(word)) => word,
            _ => "",
        }
    }

    fn span_of(&self, token: usize) -> Span {
        self.spans.get(token).copied().unwrap_or(self.end)
    }

    /// An error at the token that is to be read next.
    fn error(&self, why: impl Into<Unsupported>) -> SyntaxError {
        SyntaxError::new(why, self.span_of(self.position))
    }

    /// From the token at `first` to the last one that was read.
    fn span_from(&self, first: usize) -> Span {
        Span { start: self.spans[first].start, end: self.spans[self.position - 1].end }
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.word(0) == word;
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.eat(word) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> SyntaxError {
        match self.peek(0) {
            None => self.error("it ends too soon"),
            Some(ParserToken::Number(_)) => self.error("it did not expect a number"),
            Some(_) => self.error(format!("it did not expect `{}`", self.word(0))),
        }
    }

    fn name(&mut self) -> Parsed<&'a str> {
        let Some(&ParserToken::Name(name)) = self.peek(0) else { return Err(self.unexpected()) };
        self.position += 1;
        Ok(name)
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(self.error("it is nested too deeply")) } else { Ok(()) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.descend()?;
        let parsed = parse(self);
        self.depth = depth;
        parsed
    }

    fn type_named(&self, name: &str) -> Option<Type> {
        if name == "T" {
            return Some(Type { scalar: self.main_type, follows_width: true });
        }
        // Only statements over buffers have vectors of a fixed width.
        if let Ok(ty) = name.parse::<ElementType>()
            && !self.buffers.is_empty()
        {
            return Some(Type { scalar: ty.scalar, follows_width: ty.lanes > 1 });
        }
        let scalar = name.strip_suffix('N').unwrap_or(name).parse().ok()?;
        Some(Type { scalar, follows_width: name.ends_with('N') })
    }

    /// `name` is the token that was read last.
    fn slot(&self, name: &str) -> Parsed<Slot> {
        let unknown = || SyntaxError::unknown_name(name, self.span_of(self.position - 1));
        self.scope.find(name).ok_or_else(unknown)
    }

    fn statement(&mut self, into: &mut Vec<Statement>) -> Parsed<()> {
        if self.eat(";") {
            return Ok(());
        }
        match self.word(0) {
            "{" => into.extend(self.body()?),
            "if" => {
                let condition = self.condition()?;
                let then = self.body()?;
                let otherwise = if self.eat("else") { self.body()? } else { Vec::new() };
                into.push(Statement::If(condition, then, otherwise));
            }
            "while" => into.push(Statement::While(self.condition()?, self.body()?)),
            "for" => self.nested(|parser| parser.for_loop(into))?,
            "guard" => into.push(Statement::Guard(self.condition()?)),
            _ => {
                self.eat("const");
                match self.type_named(self.word(0)) {
                    Some(ty) => self.declarations(ty, into)?,
                    None => self.expressions(into)?,
                }
                if self.peek(0).is_some() {
                    self.expect(";")?;
                }
            }
        }
        Ok(())
    }

    /// Skips a keyword, and parses the expression in brackets after it.
    fn condition(&mut self) -> Parsed<Expression> {
        self.position += 1;
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")")?;
        Ok(condition)
    }

    fn body(&mut self) -> Parsed<Vec<Statement>> {
        self.nested(|parser| {
            let (mut body, block) = (Vec::new(), parser.scope.open_block());
            if parser.eat("{") {
                while !parser.eat("}") {
                    parser.statement(&mut body)?;
                }
            } else {
                parser.statement(&mut body)?;
            }
            parser.scope.close_block(block);
            Ok(body)
        })
    }

    fn for_loop(&mut self, into: &mut Vec<Statement>) -> Parsed<()> {
        let block = self.scope.open_block();
        self.position += 1;
        self.expect("(")?;
        self.statement(into)?;
        let condition = self.expression()?;
        self.expect(";")?;
        let mut advance = Vec::new();
        self.expressions(&mut advance)?;
        self.expect(")")?;
        let mut body = self.body()?;
        body.extend(advance);
        into.push(Statement::While(condition, body));
        self.scope.close_block(block);
        Ok(())
    }

    fn declarations(&mut self, ty: Type, into: &mut Vec<Statement>) -> Parsed<()> {
        self.position += 1;
        loop {
            let name = self.name()?;
            let start = if self.eat("=") { Some(self.expression()?) } else { None };
            into.push(Statement::Declare(self.scope.declare(name), ty, start));
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    /// Parses expressions separated by commas. Their values are not used, so this is the one place
    /// where `++` and `--` are accepted.
    fn expressions(&mut self, into: &mut Vec<Statement>) -> Parsed<()> {
        loop {
            let expression = match (self.word(0), self.word(1)) {
                (sign @ ("++" | "--"), _) | (_, sign @ ("++" | "--")) => {
                    let (start, is_prefix) = (self.position, self.eat(sign));
                    let slot = self.name().and_then(|name| self.slot(name))?;
                    if !is_prefix {
                        self.expect(sign)?;
                    }
                    let operator =
                        if sign == "++" { BinaryOperator::Add } else { BinaryOperator::Subtract };
                    let one = Expression::Literal(Value::integer(Scalar::Int, 1));
                    update(slot, operator, one, self.span_from(start))
                }
                _ => self.expression()?,
            };
            into.push(Statement::Evaluate(expression));
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    fn expression(&mut self) -> Parsed<Expression> {
        self.nested(|parser| {
            let start = parser.position;
            if let Some(symbol) = parser.assignment_ahead() {
                return parser.assignment(symbol);
            }
            let first = parser.binary(0)?;
            if !parser.eat("?") {
                return Ok(first);
            }
            let then = parser.expression()?;
            parser.expect(":")?;
            let operands = Box::new([first, then, parser.expression()?]);
            Ok(Expression::Choose(operands, parser.span_from(start)))
        })
    }

    /// The operator without its `=`, if a name comes next and is assigned, perhaps by an index or a lane.
    fn assignment_ahead(&self) -> Option<&'a str> {
        let Some(ParserToken::Name(_)) = self.peek(0) else { return None };
        let (mut ahead, mut depth) = (1, 0);
        while self.peek(ahead).is_some() && (depth > 0 || self.word(ahead) == "[") {
            depth += i32::from(self.word(ahead) == "[") - i32::from(self.word(ahead) == "]");
            ahead += 1;
        }
        let symbol = self.word(ahead + if self.word(ahead) == "." { 2 } else { 0 });
        if BinaryOperator::from_symbol(symbol).is_none() { symbol.strip_suffix('=') } else { None }
    }

    fn assignment(&mut self, symbol: &str) -> Parsed<Expression> {
        let (start, name) = (self.position, self.name()?);
        let (slot, is_buffer) = (self.slot(name)?, self.buffers.contains_key(name));
        let index = (is_buffer && self.word(0) == "[").then(|| self.index()).transpose()?;
        let lanes = (is_buffer && self.word(0) == ".").then(|| self.lanes()).transpose()?;
        self.expect(&format!("{symbol}="))?;
        let value = self.expression()?;
        let assignment = match BinaryOperator::from_symbol(symbol) {
            Some((operator, _)) => update(slot, operator, value, self.span_from(start)),
            None => Expression::Assign(slot, Box::new(value)),
        };
        Ok(match (index, lanes) {
            (None, None) => assignment,
            (index, lanes) => Expression::AssignElement(
                index,
                lanes.unwrap_or(0..usize::MAX),
                Box::new(assignment),
            ),
        })
    }

    fn index(&mut self) -> Parsed<Box<Expression>> {
        self.expect("[")?;
        let index = self.expression()?;
        self.expect("]").map(|()| Box::new(index))
    }

    /// One lane such as `.w` or `.s7`, or the first few such as `.xyz`.
    fn lanes(&mut self) -> Parsed<Range<usize>> {
        let start = self.position;
        self.expect(".")?;
        let name = self.name()?;
        let numbered = name
            .strip_prefix('s')
            .filter(|digit| digit.len() == 1)
            .and_then(|digit| usize::from_str_radix(digit, 16).ok());
        match numbered.or("xyzw".find(name)) {
            Some(lane) if numbered.is_some() || name.len() == 1 => Ok(lane..lane + 1),
            Some(0) => Ok(0..name.len()),
            _ => Err(SyntaxError::new(
                format!("it does not read the swizzle `.{name}`"),
                self.span_from(start),
            )),
        }
    }

    fn binary(&mut self, tighter_than: u8) -> Parsed<Expression> {
        let start = self.position;
        let mut left = self.nested(Self::unary)?;
        while let Some((operator, precedence)) = BinaryOperator::from_symbol(self.word(0))
            && precedence > tighter_than
        {
            self.position += 1;
            self.descend()?;
            let operands = Box::new([left, self.binary(precedence)?]);
            left = Expression::Binary(operator, operands, self.span_from(start));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expression> {
        let start = self.position;
        for (symbol, operator) in
            [("-", Unary::Negate), ("~", Unary::Complement), ("!", Unary::Not)]
        {
            if self.eat(symbol) {
                let operand = Box::new(self.nested(Self::unary)?);
                return Ok(Expression::Unary(operator, operand, self.span_from(start)));
            }
        }
        if self.eat("+") {
            return self.nested(Self::unary);
        }
        if self.eat("(") {
            if let Some(ty) = self.type_named(self.word(0)) {
                self.position += 1;
                self.expect(")")?;
                let operand = Box::new(self.nested(Self::unary)?);
                return Ok(Expression::Convert(ty, operand, self.span_from(start)));
            }
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(inner);
        }
        if let Some(&ParserToken::Number(value)) = self.peek(0) {
            self.position += 1;
            return Ok(Expression::Literal(value));
        }
        let name = self.name()?;
        if self.eat("(") {
            return self.call(name, start);
        }
        // A buffer's name by itself may be the variable for its own element.
        let is_indexed = self.word(0) == "[" || self.scope.find(name).is_none();
        if let Some(&buffer) = self.buffers.get(name)
            && is_indexed
        {
            let index = self.index()?;
            let lanes = (self.word(0) == ".").then(|| self.lanes()).transpose()?;
            let lane = lanes.filter(|lanes| lanes.len() == 1).map(|lanes| lanes.start);
            return Ok(Expression::Element(buffer, index, lane));
        }
        if self.word(0) == "." {
            return Err(self.error("it does not read the lanes of a variable"));
        }
        self.slot(name).map(Expression::Variable)
    }

    fn call(&mut self, name: &str, start: usize) -> Parsed<Expression> {
        let type_after = |prefix: &str| self.type_named(name.strip_prefix(prefix)?);
        let (converted, reinterpreted) = (type_after("convert_"), type_after("as_"));
        let suffixed = Conversion::parse(name).and_then(|(ty, conversion)| {
            Some((Builtin::Convert(self.type_named(ty)?.scalar, conversion), 1))
        });
        let mut builtin = Builtin::from_name(name).or(suffixed);
        if converted.or(reinterpreted).is_none() && builtin.is_none() {
            return Err(SyntaxError::unknown_name(name, self.span_of(start)));
        }
        let mut arguments = Vec::new();
        while if arguments.is_empty() { self.word(0) != ")" } else { self.eat(",") } {
            arguments.push(self.expression()?);
        }
        self.expect(")")?;
        if let Some((Builtin::CrossLane(function), _)) = &mut builtin {
            self.crosses_lanes = true;
            if let CrossLane::Ballot(word) = function {
                let words = self.lanes().ok().filter(|words| words.len() == 1);
                let why = "it reads only one word of a ballot, such as `.s0`";
                *word = words.ok_or_else(|| self.error(why))?.start;
            }
        }
        let span = self.span_from(start);
        match (builtin, converted, reinterpreted, arguments.len()) {
            (Some((builtin, arity)), .., count) if count == arity => {
                Ok(Expression::Call(builtin, arguments, name.into(), span))
            }
            (_, Some(ty), _, 1) => Ok(Expression::Convert(ty, Box::new(arguments.remove(0)), span)),
            (.., Some(ty), 1) => {
                Ok(Expression::Reinterpret(ty.scalar, Box::new(arguments.remove(0))))
            }
            _ => Err(SyntaxError::new(
                format!("`{name}` has the wrong number of arguments"),
                self.span_of(start),
            )),
        }
    }
}

fn update(slot: Slot, operator: BinaryOperator, operand: Expression, span: Span) -> Expression {
    let value = Expression::Binary(operator, Box::new([Expression::Variable(slot), operand]), span);
    Expression::Assign(slot, Box::new(value))
}
