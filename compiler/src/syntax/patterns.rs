//! Spells a `match` statement with `if`, comparisons and `:=`.

use rustpython_parser::ast::{self, Pattern};

use super::expressions::{constant, library_call};
use super::{CompareOp, Expr, ExprKind, Parsed, Reader, Stmt, StmtKind, name};
use crate::source::Span;
use crate::types::Name;

fn both(first: Expr, second: Expr) -> Expr {
    Expr { span: first.span, kind: ExprKind::Logical(true, vec![first, second]) }
}

impl Reader {
    pub(super) fn match_statement(&mut self, node: &ast::StmtMatch, span: Span) -> Parsed<Vec<StmtKind>> {
        let subject: Name = format!(".subject{}", span.start).into();
        let keep = StmtKind::Assign {
            value: self.expression(&node.subject)?,
            targets: vec![self.bind(subject.clone(), span)],
        };
        Ok([keep].into_iter().chain(self.cases(&subject, &node.cases)?.into_iter().map(|case| case.kind)).collect())
    }

    fn cases(&mut self, subject: &Name, cases: &[ast::MatchCase]) -> Parsed<Vec<Stmt>> {
        let Some((case, rest)) = cases.split_first() else { return Ok(Vec::new()) };
        let span = self.span(&case.pattern);
        let matches = self.pattern(subject, &case.pattern)?;
        let test = match self.optional(case.guard.as_deref())? {
            Some(guard) => both(matches, guard),
            None => matches,
        };
        let (then, otherwise) = (self.block(&case.body)?, self.deeper(span, |reader| reader.cases(subject, rest))?);
        Ok(vec![Stmt { kind: StmtKind::If { test, then, otherwise }, span }])
    }

    /// An expression that is always true, and assigns a value on the way.
    fn capture(&mut self, target: Name, value: Expr) -> Expr {
        let span = value.span;
        let assignment = Expr { kind: ExprKind::Named(Box::new([self.bind(target, span), value])), span };
        Expr { kind: ExprKind::Tuple(vec![assignment]), span }
    }

    /// The test of a variable against a pattern, which binds the pattern's names as it goes.
    fn pattern(&mut self, subject: &Name, pattern: &Pattern) -> Parsed<Expr> {
        let span = self.span(pattern);
        let spanned = |kind| Expr { kind, span };
        let value = || spanned(ExprKind::Name(subject.clone()));
        let compared = |op, other| spanned(ExprKind::Compare(Box::new(value()), vec![(op, other)]));
        Ok(match pattern {
            Pattern::MatchValue(node) => compared(CompareOp::Equal, self.expression(&node.value)?),
            Pattern::MatchSingleton(node) => compared(CompareOp::Is, spanned(constant(&node.value, span))),
            Pattern::MatchOr(node) => {
                let alternatives = node.patterns.iter().map(|each| self.pattern(subject, each));
                spanned(ExprKind::Logical(false, alternatives.collect::<Parsed<_>>()?))
            }
            Pattern::MatchAs(node) => {
                let inner = node.pattern.as_deref().map(|inner| self.pattern(subject, inner)).transpose()?;
                let capture = node.name.as_ref().map(|target| self.capture(name(target), value()));
                inner.into_iter().chain(capture).fold(spanned(ExprKind::Bool(true)), both)
            }
            Pattern::MatchSequence(node) => {
                let length = spanned(ExprKind::Int(node.patterns.len().into()));
                let item =
                    |position: usize| ExprKind::Subscript(Box::new([value(), spanned(ExprKind::Int(position.into()))]));
                let items = node.patterns.iter().enumerate().map(|(position, inner)| (item(position), inner));
                let is_sequence = spanned(library_call("hook.is_sequence_of", vec![value(), length], span));
                match node.patterns.iter().find(|inner| inner.is_match_star()) {
                    Some(star) => self.pattern(subject, star)?,
                    None => self.parts(is_sequence, items)?,
                }
            }
            Pattern::MatchClass(node) if node.patterns.is_empty() => {
                let is_instance = library_call("builtins.isinstance", vec![value(), self.expression(&node.cls)?], span);
                let attributes = node.kwd_attrs.iter().map(|each| ExprKind::Attribute(Box::new(value()), name(each)));
                self.parts(spanned(is_instance), attributes.zip(&node.kwd_patterns))?
            }
            Pattern::MatchClass(_) => spanned(ExprKind::Unsupported(
                "positional patterns for a class",
                "name each attribute, as in `Point(x=0)`",
            )),
            Pattern::MatchStar(_) | Pattern::MatchMapping(_) => {
                spanned(ExprKind::Unsupported("`*` or a mapping as a pattern", "use `if` and `elif`"))
            }
        })
    }

    /// A test of the whole, and then of each part against its pattern.
    fn parts<'a>(&mut self, whole: Expr, parts: impl Iterator<Item = (ExprKind, &'a Pattern)>) -> Parsed<Expr> {
        let (span, mut tests) = (whole.span, vec![whole]);
        for (kind, pattern) in parts {
            let part: Name = format!(".part{}", self.span(pattern).start).into();
            tests.extend([self.capture(part.clone(), Expr { kind, span }), self.pattern(&part, pattern)?]);
        }
        Ok(Expr { kind: ExprKind::Logical(true, tests), span })
    }
}
