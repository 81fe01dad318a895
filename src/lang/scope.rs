//! The variables that are visible at the parser's position.

use super::syntax::Slot;
use std::collections::HashMap;

#[derive(Default)]
pub struct Scope<'a> {
    visible: HashMap<&'a str, Slot>,
    /// Each declaration in the open blocks, with the variable of the same name that it hides.
    declarations: Vec<(&'a str, Option<Slot>)>,
    slots: usize,
}

/// Where a block's own declarations begin.
pub struct BlockStart(usize);

impl<'a> Scope<'a> {
    /// Gives the name a new slot. Slots are never reused.
    pub fn declare(&mut self, name: &'a str) -> Slot {
        let slot = self.slots;
        self.slots += 1;
        self.declarations.push((name, self.visible.insert(name, slot)));
        slot
    }

    pub fn find(&self, name: &str) -> Option<Slot> {
        self.visible.get(name).copied()
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    pub fn open_block(&self) -> BlockStart {
        BlockStart(self.declarations.len())
    }

    pub fn close_block(&mut self, start: BlockStart) {
        for (name, hidden) in self.declarations.drain(start.0..).rev() {
            match hidden {
                Some(slot) => self.visible.insert(name, slot),
                None => self.visible.remove(name),
            };
        }
    }
}
