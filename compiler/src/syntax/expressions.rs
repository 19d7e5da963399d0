//! Converts the parser's expressions.

use std::sync::{Arc, OnceLock};

use rustpython_parser::ast;

use super::{
    BinaryOp, CompareOp, Expr, ExprKind, Loop, Parsed, Reader, Stmt, StmtKind, SyntaxError, TextPart, UnaryOp, name,
};
use crate::source::Span;
use crate::types::{Constant, Name};

pub fn none(span: Span) -> Expr {
    Expr { kind: ExprKind::Constant(Constant::None), span }
}

/// A call of a library entry, which no name of the user's can shadow.
pub fn library_call(entry: &str, arguments: Vec<Expr>, span: Span) -> ExprKind {
    let function = Box::new(Expr { kind: ExprKind::Constant(Constant::Library(entry.into())), span });
    ExprKind::Call { function, arguments, keywords: Vec::new() }
}

pub fn for_loop(target: Expr, subject: Expr, body: Vec<Stmt>) -> StmtKind {
    StmtKind::Loop(Arc::new(Loop {
        target: Some(target),
        subject,
        body,
        otherwise: Vec::new(),
        variables: OnceLock::new(),
    }))
}

pub fn yield_statement(value: Expr) -> Stmt {
    let span = value.span;
    Stmt { kind: StmtKind::Expr(Expr { kind: ExprKind::Yield(Box::new(value)), span }), span }
}

pub fn binary_op(op: ast::Operator) -> BinaryOp {
    match op {
        ast::Operator::Add => BinaryOp::Add,
        ast::Operator::Sub => BinaryOp::Subtract,
        ast::Operator::Mult => BinaryOp::Multiply,
        ast::Operator::MatMult => BinaryOp::MatrixMultiply,
        ast::Operator::Div => BinaryOp::Divide,
        ast::Operator::FloorDiv => BinaryOp::FloorDivide,
        ast::Operator::Mod => BinaryOp::Remainder,
        ast::Operator::Pow => BinaryOp::Power,
        ast::Operator::LShift => BinaryOp::ShiftLeft,
        ast::Operator::RShift => BinaryOp::ShiftRight,
        ast::Operator::BitAnd => BinaryOp::And,
        ast::Operator::BitOr => BinaryOp::Or,
        ast::Operator::BitXor => BinaryOp::Xor,
    }
}

fn unary_op(op: ast::UnaryOp) -> UnaryOp {
    match op {
        ast::UnaryOp::UAdd => UnaryOp::Plus,
        ast::UnaryOp::USub => UnaryOp::Minus,
        ast::UnaryOp::Invert => UnaryOp::Invert,
        ast::UnaryOp::Not => UnaryOp::Not,
    }
}

fn compare_op(op: ast::CmpOp) -> CompareOp {
    match op {
        ast::CmpOp::Eq => CompareOp::Equal,
        ast::CmpOp::NotEq => CompareOp::NotEqual,
        ast::CmpOp::Lt => CompareOp::Less,
        ast::CmpOp::LtE => CompareOp::LessEqual,
        ast::CmpOp::Gt => CompareOp::Greater,
        ast::CmpOp::GtE => CompareOp::GreaterEqual,
        ast::CmpOp::Is => CompareOp::Is,
        ast::CmpOp::IsNot => CompareOp::IsNot,
        ast::CmpOp::In => CompareOp::In,
        ast::CmpOp::NotIn => CompareOp::NotIn,
    }
}

pub fn constant(value: &ast::Constant, span: Span) -> ExprKind {
    match value {
        ast::Constant::None => ExprKind::Constant(Constant::None),
        ast::Constant::Ellipsis => ExprKind::Constant(Constant::Ellipsis),
        ast::Constant::Str(text) => ExprKind::Constant(Constant::Str(text.as_str().into())),
        ast::Constant::Bytes(bytes) => ExprKind::Constant(Constant::Bytes(bytes.as_slice().into())),
        ast::Constant::Bool(value) => ExprKind::Bool(*value),
        ast::Constant::Int(value) => ExprKind::Int(value.clone()),
        ast::Constant::Float(value) => ExprKind::Float(*value),
        ast::Constant::Complex { imag, .. } => ExprKind::Imaginary(*imag),
        ast::Constant::Tuple(items) => {
            ExprKind::Tuple(items.iter().map(|item| Expr { kind: constant(item, span), span }).collect())
        }
    }
}

impl Reader {
    pub(super) fn optional(&mut self, node: Option<&ast::Expr>) -> Parsed<Option<Expr>> {
        node.map(|node| self.expression(node)).transpose()
    }

    fn or_none(&mut self, node: Option<&ast::Expr>, span: Span) -> Parsed<Expr> {
        Ok(self.optional(node)?.unwrap_or_else(|| none(span)))
    }

    fn boxed(&mut self, node: &ast::Expr) -> Parsed<Box<Expr>> {
        self.expression(node).map(Box::new)
    }

    pub(super) fn list(&mut self, nodes: &[ast::Expr]) -> Parsed<Vec<Expr>> {
        nodes.iter().map(|node| self.expression(node)).collect()
    }

    fn pair(&mut self, first: &ast::Expr, second: &ast::Expr) -> Parsed<Box<[Expr; 2]>> {
        Ok(Box::new([self.expression(first)?, self.expression(second)?]))
    }

    pub(super) fn bind(&mut self, name: Name, span: Span) -> Expr {
        let scope = self.scope();
        scope.rebound.extend((scope.open_loops > 0 || scope.is_comprehension).then(|| name.clone()));
        self.scope().locals.push(name.clone());
        self.scope().mentioned.push(name.clone());
        Expr { kind: ExprKind::Name(name), span }
    }

    /// Something that is assigned to. The parser accepts any expression there.
    pub(super) fn target(&mut self, node: &ast::Expr) -> Parsed<Expr> {
        let span = self.span(node);
        let kind = match node {
            ast::Expr::Name(node) => return Ok(self.bind(name(&node.id), span)),
            ast::Expr::Attribute(_) | ast::Expr::Subscript(_) => return self.expression(node),
            ast::Expr::Starred(node) => ExprKind::Starred(Box::new(self.target(&node.value)?)),
            ast::Expr::Tuple(ast::ExprTuple { elts, .. }) | ast::Expr::List(ast::ExprList { elts, .. }) => {
                ExprKind::Tuple(elts.iter().map(|item| self.target(item)).collect::<Parsed<_>>()?)
            }
            _ => {
                let (message, hint) =
                    ("cannot assign to this".into(), "assign to a name, an item or a tuple of them".into());
                return Err(SyntaxError { code: "syntax", message, hint, span });
            }
        };
        Ok(Expr { kind, span })
    }

    pub(super) fn expression(&mut self, node: &ast::Expr) -> Parsed<Expr> {
        let span = self.span(node);
        Ok(Expr { kind: self.deeper(span, |reader| reader.expression_kind(node, span))?, span })
    }

    fn expression_kind(&mut self, node: &ast::Expr, span: Span) -> Parsed<ExprKind> {
        use ast::Expr as Node;
        let spanned = |kind| Expr { kind, span };
        Ok(match node {
            Node::Constant(ast::ExprConstant { value: ast::Constant::Str(text), .. })
                if let Some(spelled) = self.mark.and_then(|mark| mark.spell(text, span)) =>
            {
                spelled.kind
            }
            Node::Constant(node) => constant(&node.value, span),
            Node::Name(node) => {
                let name = name(&node.id);
                self.scope().mentioned.push(name.clone());
                ExprKind::Name(name)
            }
            Node::Attribute(node) => ExprKind::Attribute(self.boxed(&node.value)?, name(&node.attr)),
            Node::Subscript(node) => ExprKind::Subscript(self.pair(&node.value, &node.slice)?),
            Node::Slice(node) => {
                let [start, stop, step] =
                    [&node.lower, &node.upper, &node.step].map(|part| self.or_none(part.as_deref(), span));
                ExprKind::Slice(Box::new([start?, stop?, step?]))
            }
            Node::Tuple(node) => ExprKind::Tuple(self.list(&node.elts)?),
            Node::List(node) => ExprKind::List(self.list(&node.elts)?),
            Node::Set(node) => {
                let display =
                    if node.elts.iter().any(ast::Expr::is_starred_expr) { ExprKind::List } else { ExprKind::Tuple };
                library_call("builtins.set", vec![spanned(display(self.list(&node.elts)?))], span)
            }
            Node::Dict(node) => self.dictionary(node, span)?,
            Node::Starred(node) => ExprKind::Starred(self.boxed(&node.value)?),
            Node::Call(node) => self.call(node)?,
            Node::UnaryOp(node) => ExprKind::Unary(unary_op(node.op), self.boxed(&node.operand)?),
            Node::BinOp(node) => ExprKind::Binary(binary_op(node.op), self.pair(&node.left, &node.right)?),
            Node::Compare(node) => {
                let first = self.boxed(&node.left)?;
                ExprKind::Compare(
                    first,
                    node.ops.iter().map(|&op| compare_op(op)).zip(self.list(&node.comparators)?).collect(),
                )
            }
            Node::BoolOp(node) => ExprKind::Logical(node.op == ast::BoolOp::And, self.list(&node.values)?),
            Node::IfExp(node) => {
                let [test, then, otherwise] = [&node.test, &node.body, &node.orelse].map(|part| self.expression(part));
                ExprKind::Conditional(Box::new([test?, then?, otherwise?]))
            }
            Node::NamedExpr(node) => self.named(node)?,
            Node::Lambda(node) => {
                let parameters = self.parameters(&node.args)?;
                ExprKind::Function(self.scoped("<lambda>".into(), parameters, span, false, |reader| {
                    reader.keywords(&node.args);
                    Ok(vec![Stmt {
                        span: reader.span(&*node.body),
                        kind: StmtKind::Return(reader.optional(Some(&node.body))?),
                    }])
                })?)
            }
            Node::GeneratorExp(node) => self.comprehension(None, &node.generators, &[&node.elt], span)?,
            Node::ListComp(node) => self.comprehension(Some("list"), &node.generators, &[&node.elt], span)?,
            Node::SetComp(node) => self.comprehension(Some("set"), &node.generators, &[&node.elt], span)?,
            Node::DictComp(node) => {
                self.comprehension(Some("dict"), &node.generators, &[&node.key, &node.value], span)?
            }
            Node::Yield(node) => {
                self.scope().is_generator = true;
                ExprKind::Yield(Box::new(self.or_none(node.value.as_deref(), span)?))
            }
            Node::JoinedStr(_) | Node::FormattedValue(_) => ExprKind::Formatted(self.text_parts(node)?),
            Node::YieldFrom(_) => {
                ExprKind::Unsupported("the value of `yield from`", "write `yield from` as a statement")
            }
            Node::Await(_) => ExprKind::Unsupported("`await`", "await outside the kernel and pass the result in"),
        })
    }

    fn call(&mut self, node: &ast::ExprCall) -> Parsed<ExprKind> {
        let (function, arguments) = (self.boxed(&node.func)?, self.list(&node.args)?);
        let mut keywords = Vec::new();
        for keyword in &node.keywords {
            keywords.push((name(keyword.arg.as_deref().unwrap_or(super::MAPPING)), self.expression(&keyword.value)?));
        }
        Ok(ExprKind::Call { function, arguments, keywords })
    }

    fn dictionary(&mut self, node: &ast::ExprDict, span: Span) -> Parsed<ExprKind> {
        let (mut pairs, spanned) = (Vec::new(), |kind| Expr { kind, span });
        for (key, value) in node.keys.iter().zip(&node.values) {
            pairs.push(spanned(match key {
                Some(key) => ExprKind::Tuple(vec![self.expression(key)?, self.expression(value)?]),
                None => {
                    let function = Box::new(spanned(ExprKind::Attribute(self.boxed(value)?, "items".into())));
                    ExprKind::Starred(Box::new(spanned(ExprKind::Call {
                        function,
                        arguments: Vec::new(),
                        keywords: Vec::new(),
                    })))
                }
            }));
        }
        let display = if node.keys.contains(&None) { ExprKind::List } else { ExprKind::Tuple };
        Ok(library_call("builtins.dict", vec![spanned(display(pairs))], span))
    }

    fn text_parts(&mut self, node: &ast::Expr) -> Parsed<Vec<TextPart>> {
        Ok(match node {
            ast::Expr::JoinedStr(node) => {
                let parts = node.values.iter().map(|part| self.text_parts(part)).collect::<Parsed<Vec<_>>>()?;
                parts.into_iter().flatten().collect()
            }
            ast::Expr::Constant(ast::ExprConstant { value: ast::Constant::Str(text), .. }) => {
                match self.mark.and_then(|mark| mark.spell(text, self.span(node))) {
                    Some(spelled) => vec![TextPart::Field(spelled, None, Vec::new())],
                    None => vec![TextPart::Literal(text.clone())],
                }
            }
            ast::Expr::FormattedValue(node) => {
                let specification = node.format_spec.as_deref().map(|inner| self.text_parts(inner)).transpose()?;
                vec![TextPart::Field(
                    self.expression(&node.value)?,
                    node.conversion.to_char(),
                    specification.unwrap_or_default(),
                )]
            }
            other => vec![TextPart::Field(self.expression(other)?, None, Vec::new())],
        })
    }
}
