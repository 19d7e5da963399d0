//! The one way to lower some code and then take it back.
//!
//! Values, functions and ways to fail that the code has made stay, unused. So does what it has taught the type variables.

use crate::Diagnostic;
use crate::ir::{Body, Builder};
use crate::lower::scopes::Variables;
use crate::lower::{Flow, Lowering, Stop};

pub struct Checkpoint {
    code_length: usize,
    variables: Variables,
    edge_counts: Vec<usize>,
    deferred_error: Option<Box<Diagnostic>>,
    generator_uses: usize,
    warning_count: usize,
    typed_place_count: usize,
}

impl Lowering<'_> {
    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            code_length: self.body.len(),
            variables: self.scopes.variables.clone(),
            edge_counts: self.control.targets.iter().map(|target| target.edges.len()).collect(),
            deferred_error: self.control.deferred_error.clone(),
            generator_uses: self.control.generators.uses.len(),
            warning_count: self.findings.warnings.len(),
            typed_place_count: self.findings.typed_places.len(),
        }
    }

    pub(super) fn roll_back(&mut self, checkpoint: Checkpoint) {
        self.body.truncate(checkpoint.code_length);
        self.scopes.variables = checkpoint.variables;
        let targets = self.control.targets.iter_mut();
        targets.zip(checkpoint.edge_counts).for_each(|(target, count)| target.edges.truncate(count));
        self.control.deferred_error = checkpoint.deferred_error;
        self.control.generators.set_used_since(checkpoint.generator_uses, false);
        self.control.generators.uses.truncate(checkpoint.generator_uses);
        self.findings.warnings.truncate(checkpoint.warning_count);
        self.findings.typed_places.truncate(checkpoint.typed_place_count);
    }

    /// Lowers code only to see what it is, or what it gives.
    pub(in crate::lower) fn trial<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> (Body, T) {
        let checkpoint = self.checkpoint();
        let outcome = self.nested(run);
        self.roll_back(checkpoint);
        outcome
    }

    /// Lowers code, unless it has a mistake on any path. Then it is taken back, and the mistake is the caller's to judge.
    pub(in crate::lower) fn attempt<T>(
        &mut self,
        run: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Result<Flow<T>, Box<Diagnostic>> {
        let (checkpoint, site) = (self.checkpoint(), self.values.site);
        let earlier = self.control.deferred_error.take();
        let outcome = run(self);
        let mistake = match (outcome, std::mem::replace(&mut self.control.deferred_error, earlier)) {
            (Err(Stop::Error(error)), _) if error.code == "limit" => return Ok(Err(Stop::Error(error))),
            (_, Some(mistake)) | (Err(Stop::Error(mistake)), _) => mistake,
            (outcome, None) => return Ok(outcome),
        };
        self.roll_back(checkpoint);
        self.values.site = site;
        Err(mistake)
    }

    /// Lowers the rule of a map, which may never run: outside every `try`, and with no effect on variables.
    pub(in crate::lower) fn apart<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> (Body, T) {
        let (variables, protections) = (self.scopes.variables.clone(), std::mem::take(&mut self.control.protections));
        let exit = self.control.exit.take();
        self.control.branch_depth += 1;
        let outcome = self.nested(run);
        self.control.branch_depth -= 1;
        (self.scopes.variables, self.control.protections, self.control.exit) = (variables, protections, exit);
        outcome
    }
}
