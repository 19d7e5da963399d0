//! The IR as a graph of blocks, for drawing. No pass needs one.

use rustc_hash::FxHashMap;

use super::print::Listing;
use super::{Instruction, Kind, Label, Module};
use crate::GraphBlock;

struct Graph<'a> {
    listing: &'a Listing,
    blocks: Vec<GraphBlock>,
    /// Where the jumps to each label go, and what to call them.
    targets: FxHashMap<Label, (usize, &'static str)>,
}

impl Module {
    /// The first block of each function starts with its heading, and the first of all is the entry point's.
    pub fn graph(&self, listing: &Listing) -> Vec<GraphBlock> {
        let mut graph = Graph { listing, blocks: Vec::new(), targets: FxHashMap::default() };
        for function in &self.functions {
            let Some(first) = function.body.first() else { continue };
            let block = graph.new_block();
            graph.blocks[block].lines.push(listing.places[&std::ptr::from_ref(first)].start - 1);
            graph.body(&function.body, block);
        }
        graph.blocks
    }
}

impl Graph<'_> {
    fn new_block(&mut self) -> usize {
        self.blocks.push(GraphBlock::default());
        self.blocks.len() - 1
    }

    fn successor(&mut self, from: usize, word: &'static str) -> usize {
        let block = self.new_block();
        self.blocks[from].edges.push((block, word));
        block
    }

    fn body(&mut self, body: &[Instruction], mut block: usize) {
        for (position, instruction) in body.iter().enumerate() {
            self.blocks[block].lines.extend(self.listing.places[&std::ptr::from_ref(instruction)].clone());
            let goes_on = position + 1 < body.len();
            match &instruction.kind {
                Kind::Jump(label) => self.blocks[block].edges.extend(self.targets.get(label)),
                Kind::Loop(inner) => {
                    let heading = self.blocks[block].lines.pop();
                    let head = if self.blocks[block].lines.is_empty() { block } else { self.successor(block, "") };
                    self.blocks[head].lines.extend(heading);
                    self.targets.insert(inner.label, (head, "repeat"));
                    let first = self.successor(head, "");
                    self.body(&inner.body, first);
                    block = if goes_on { self.successor(head, "done") } else { block };
                }
                Kind::Block(label, _) | Kind::If(label, _) => {
                    let after = if goes_on { self.new_block() } else { block };
                    self.targets.insert(*label, (after, ""));
                    match instruction.bodies() {
                        [only] => self.body(only, block),
                        arms => arms.iter().zip(["true", "false"]).for_each(|(arm, word)| {
                            let first = self.successor(block, word);
                            self.body(arm, first);
                        }),
                    }
                    block = after;
                }
                _ => {}
            }
        }
    }
}
