//! Tells the user what has become of a loop that runs in groups.

use rustc_hash::FxHashSet;

use super::candidate::Candidate;
use crate::ir::{Instruction, Kind, Op, Value, Values, walk};
use crate::passes::Remarks;

impl Candidate {
    pub fn report(&self, values: &Values, original: &Instruction, remarks: &mut Remarks) {
        let (body, lanes) = (&original.bodies()[0], self.inner.step);
        let (text, of_inner_loops) = if self.works_on_vectors(values) {
            (self.describe(body.iter().any(Instruction::has_loop)), "runs on the vectors of the loop around it")
        } else {
            let obstacle = self.partial_because.clone().or_else(|| self.serial_obstacle(values));
            let obstacle = obstacle.unwrap_or_else(|| "its elements must be handled one by one".into());
            let text = format!("not vectorised: {obstacle}; unrolled, {lanes} iterations at a time");
            (text, "not vectorised: it runs for several iterations of the loop around it at once")
        };
        remarks.note(original.site, text);
        walk(body, &mut |inner| {
            if inner.as_loop().is_some_and(|inner| !inner.hints.cold) {
                remarks.note(inner.site, of_inner_loops);
            }
        });
    }

    /// Whether it computes, copies or fills with vectors. One that only takes them apart gains by unrolling alone.
    fn works_on_vectors(&self, values: &Values) -> bool {
        let is_whole =
            |value: Value| values.ty(value).is_vector() && !matches!(values.operation(value), Some((Op::Pack, _)));
        let (mut works, mut pending, mut seen) = (false, Vec::new(), FxHashSet::default());
        walk(&self.inner.body, &mut |each| {
            works |= match each.kind {
                Kind::Store => is_whole(each.arguments[2]),
                Kind::Call(_) => each.results.iter().any(|&result| is_whole(result)),
                _ => false,
            };
            pending.extend(each.arguments.iter().copied());
        });
        while let Some(value) = pending.pop().filter(|_| !works) {
            if let Some((op, operands)) = values.operation(value).filter(|_| seen.insert(value)) {
                works = is_whole(value) && !matches!(op, Op::Splat | Op::Half(_) | Op::Reverse | Op::Bitcast);
                pending.extend(operands);
            }
        }
        works
    }
}
