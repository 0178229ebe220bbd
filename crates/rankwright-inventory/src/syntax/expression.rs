//! The deployer's `{index*8+2}` expressions: Python arithmetic on numbers and strings.

use std::fmt::Write;
use std::ops::Range;

use rankwright_diagnostic::limits::MAX_NESTING;

use super::literal;
use crate::Value;

/// A value with expressions in it.
#[derive(Debug, Clone)]
pub(crate) struct Template {
    /// Where each expression is in the value, braces included, and its operations in postfix order.
    expressions: Vec<(Range<usize>, Vec<Operation>)>,
}

#[derive(Debug, Clone)]
enum Operation {
    Push(Value),
    Index,
    Address,
    Negate,
    ToInteger,
    ToText,
    Apply(Operator),
}

#[derive(Debug, Clone, Copy)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Power,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
pub(crate) enum ExpressionError {
    #[error(
        "an expression may hold only numbers, strings, `index`, `ip`, `int()`, `str()` and `+ - * / // **`"
    )]
    Syntax,
    #[error("the expression is nested deeper than the limit of 64 levels")]
    TooDeep,
    #[error("the expression divides by zero or overflows")]
    Arithmetic,
    #[error("the expression uses a string as a number")]
    Types,
}

/// An error, and the place of its expression in the value.
pub(crate) type Failure = (ExpressionError, Range<usize>);

impl Template {
    /// Finds the expressions in a value, if it has any. The deployer passes over one with a blank in it.
    pub(crate) fn parse(value: &str) -> Result<Option<Self>, Failure> {
        let mut expressions = Vec::new();
        let mut open = None;
        for (offset, c) in value.char_indices() {
            match (c, open) {
                ('{', None) => open = Some(offset),
                ('}', Some(start)) if offset > start + 1 => {
                    let place = start..offset + 1;
                    let operations = compile(&value[start + 1..offset])
                        .map_err(|error| (error, place.clone()))?;
                    expressions.push((place, operations));
                    open = None;
                }
                _ if c.is_whitespace() => open = None,
                _ => {}
            }
        }
        Ok((!expressions.is_empty()).then_some(Self { expressions }))
    }

    /// The `value` that this was parsed from, as it is for one host. `index` counts from 1.
    pub(crate) fn render(&self, value: &str, index: u32, address: &str) -> Result<String, Failure> {
        let mut rendered = String::with_capacity(value.len());
        let mut stack = Vec::new();
        let mut copied = 0;
        for (place, operations) in &self.expressions {
            let result = evaluate(operations, &mut stack, index, address)
                .map_err(|error| (error, place.clone()))?;
            // Writing to a string cannot fail.
            let _ = write!(rendered, "{}{result}", &value[copied..place.start]);
            copied = place.end;
        }
        Ok(rendered + &value[copied..])
    }
}

fn compile(text: &str) -> Result<Vec<Operation>, ExpressionError> {
    let is_permitted = |c: char| c.is_alphanumeric() || "_.+-*/()'\"".contains(c);
    let mut compiler = Compiler {
        rest: text,
        operations: Vec::new(),
    };
    compiler.sum(0)?;
    let is_whole = compiler.rest.is_empty() && text.chars().all(is_permitted);
    if is_whole {
        Ok(compiler.operations)
    } else {
        Err(ExpressionError::Syntax)
    }
}

struct Compiler<'a> {
    rest: &'a str,
    operations: Vec<Operation>,
}

impl Compiler<'_> {
    fn sum(&mut self, depth: usize) -> Result<(), ExpressionError> {
        self.product(depth)?;
        while let Some(operator) = self.operator(&[("+", Operator::Add), ("-", Operator::Subtract)])
        {
            self.product(depth)?;
            self.operations.push(Operation::Apply(operator));
        }
        Ok(())
    }

    fn product(&mut self, depth: usize) -> Result<(), ExpressionError> {
        let operators = [
            ("*", Operator::Multiply),
            ("//", Operator::FloorDivide),
            ("/", Operator::Divide),
        ];
        self.factor(depth)?;
        while let Some(operator) = self.operator(&operators) {
            self.factor(depth)?;
            self.operations.push(Operation::Apply(operator));
        }
        Ok(())
    }

    fn factor(&mut self, depth: usize) -> Result<(), ExpressionError> {
        if depth > MAX_NESTING {
            return Err(ExpressionError::TooDeep);
        }
        if self.eat("+") {
            return self.factor(depth + 1);
        }
        if self.eat("-") {
            self.factor(depth + 1)?;
            self.operations.push(Operation::Negate);
            return Ok(());
        }
        self.atom(depth)?;
        if self.eat("**") {
            self.factor(depth + 1)?;
            self.operations.push(Operation::Apply(Operator::Power));
        }
        Ok(())
    }

    fn atom(&mut self, depth: usize) -> Result<(), ExpressionError> {
        for (opening, call) in [
            ("(", None),
            ("int(", Some(Operation::ToInteger)),
            ("str(", Some(Operation::ToText)),
        ] {
            if self.eat(opening) {
                self.sum(depth + 1)?;
                self.operations.extend(call);
                return if self.eat(")") {
                    Ok(())
                } else {
                    Err(ExpressionError::Syntax)
                };
            }
        }
        let operation = if self.eat("index") {
            Operation::Index
        } else if self.eat("ip") {
            Operation::Address
        } else {
            let string =
                |input| literal::string(input).map(|(rest, text)| (rest, Value::Text(text)));
            let (rest, constant) = literal::unsigned(self.rest)
                .or_else(|_| string(self.rest))
                .map_err(|_| ExpressionError::Syntax)?;
            self.rest = rest;
            Operation::Push(constant)
        };
        self.operations.push(operation);
        Ok(())
    }

    fn operator(&mut self, operators: &[(&str, Operator)]) -> Option<Operator> {
        operators
            .iter()
            .find(|(symbol, _)| self.eat(symbol))
            .map(|&(_, operator)| operator)
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.rest
            .strip_prefix(symbol)
            .map(|rest| self.rest = rest)
            .is_some()
    }
}

fn evaluate(
    operations: &[Operation],
    stack: &mut Vec<Value>,
    index: u32,
    address: &str,
) -> Result<Value, ExpressionError> {
    for operation in operations {
        let mut pop = || stack.pop().ok_or(ExpressionError::Syntax);
        let result = match operation {
            Operation::Push(constant) => constant.clone(),
            Operation::Index => Value::Integer(index.into()),
            Operation::Address => address.into(),
            Operation::Negate => apply(Operator::Subtract, Value::Integer(0), pop()?)?,
            Operation::ToText => pop()?.to_string().into(),
            Operation::ToInteger => Value::Integer(match pop()? {
                Value::Integer(number) => number,
                Value::Float(number) => number as i64,
                other => other
                    .to_string()
                    .parse()
                    .map_err(|_| ExpressionError::Types)?,
            }),
            Operation::Apply(operator) => {
                let right = pop()?;
                apply(*operator, pop()?, right)?
            }
        };
        stack.push(result);
    }
    stack.pop().ok_or(ExpressionError::Syntax)
}

fn apply(operator: Operator, left: Value, right: Value) -> Result<Value, ExpressionError> {
    use Value::{Float, Integer, Text};

    let whole = |result: Option<i64>| result.map(Integer).ok_or(ExpressionError::Arithmetic);
    let (left, right) = match (operator, left, right) {
        (Operator::Add, Text(left), Text(right)) => return Ok(Text(left + &right)),
        (Operator::Add, Integer(left), Integer(right)) => return whole(left.checked_add(right)),
        (Operator::Subtract, Integer(left), Integer(right)) => {
            return whole(left.checked_sub(right));
        }
        (Operator::Multiply, Integer(left), Integer(right)) => {
            return whole(left.checked_mul(right));
        }
        (Operator::FloorDivide, Integer(left), Integer(right)) => {
            return whole(floor_divide(left, right));
        }
        (Operator::Power, Integer(left), Integer(right @ 0..)) => {
            return whole(
                right
                    .try_into()
                    .ok()
                    .and_then(|exponent| left.checked_pow(exponent)),
            );
        }
        (_, left, right) => (float(&left)?, float(&right)?),
    };
    let result = match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => left / right,
        Operator::FloorDivide => (left / right).floor(),
        Operator::Power => left.powf(right),
    };
    if result.is_finite() {
        Ok(Float(result))
    } else {
        Err(ExpressionError::Arithmetic)
    }
}

/// Rounds down, as Python does, where Rust rounds towards zero.
fn floor_divide(left: i64, right: i64) -> Option<i64> {
    let quotient = left.checked_div(right)?;
    Some(quotient - i64::from(left % right != 0 && (left < 0) != (right < 0)))
}

fn float(value: &Value) -> Result<f64, ExpressionError> {
    match *value {
        Value::Integer(number) => Ok(number as f64),
        Value::Float(number) => Ok(number),
        _ => Err(ExpressionError::Types),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(value: &str) -> Result<String, ExpressionError> {
        let template = Template::parse(value).map_err(|(error, _)| error)?;
        template.map_or(Ok(value.to_owned()), |template| {
            template
                .render(value, 3, "192.0.2.7")
                .map_err(|(error, _)| error)
        })
    }

    #[test]
    fn arithmetic_is_pythons() {
        for (value, expected) in [
            ("10.40.0.{index*8+2}", "10.40.0.26"),
            ("{index/3}", "1.0"),
            ("{-index//2},{index//-2},{index//2}", "-2,-2,1"),
            ("{-2**2},{2**3**2},{2**-1}", "-4,512,0.5"),
            ("{int(index/2)}{(index-1)*2}", "14"),
            ("{'n'+str(index)}-{ip}", "n3-192.0.2.7"),
            ("{index + 1}", "{index + 1}"),
        ] {
            assert_eq!(render(value).as_deref(), Ok(expected), "{value}");
        }
    }

    #[test]
    fn what_the_deployer_fails_on_is_an_error() {
        assert_eq!(render("{index%2}"), Err(ExpressionError::Syntax));
        assert_eq!(render("{{name}}"), Err(ExpressionError::Syntax));
        assert_eq!(render("{1//(index-3)}"), Err(ExpressionError::Arithmetic));
        assert_eq!(render("{9**9**9}"), Err(ExpressionError::Arithmetic));
        assert_eq!(render("{ip+1}"), Err(ExpressionError::Types));
        assert_eq!(
            render(&format!("{{{}1}}", "(".repeat(100_000))),
            Err(ExpressionError::TooDeep)
        );
    }
}
