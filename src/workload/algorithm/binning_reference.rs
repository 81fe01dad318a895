//! The particles that are binned, and the host's counting sort of them.

use super::pattern::Pattern;
use super::workspace::Workspace;
use rayon::prelude::*;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Instant;

/// The most particles whose references are kept, at 12 bytes each.
const MAX_KEPT_PARTICLES: usize = 1 << 25;

thread_local! {
    /// By count, bins and sortedness. Every method bins the same particles, and the host takes
    /// far longer over them than a GPU does.
    static KEPT: RefCell<HashMap<(usize, usize, bool), Rc<BinningReference>>> = RefCell::default();
}

pub struct BinningReference {
    /// For a sorted input, which of the random particles stands at each place.
    pub order: Option<Vec<u32>>,
    pub bin_of: Vec<u32>,
    pub starts: Vec<u32>,
    pub members: Vec<u32>,
    /// The time that one thread took for the sort.
    pub seconds: f64,
}

/// From 0 to 1. A particle has four, of which the last is not used.
pub fn coordinate(particle: usize, axis: usize) -> f32 {
    (Pattern::RANDOM.word(4 * particle + axis) >> 8) as f32 / (1 << 24) as f32
}

impl BinningReference {
    pub fn shared(count: usize, bins: usize, is_sorted: bool, workspace: &Workspace) -> Rc<Self> {
        let key = (count, bins, is_sorted);
        if let Some(kept) = KEPT.with_borrow(|kept| kept.get(&key).cloned()) {
            return kept;
        }
        let order = is_sorted.then(|| Self::shared(count, bins, false, workspace).members.clone());
        let reference = Rc::new(Self::new(count, bins, order));
        // Where the device shares the host's memory, all of it may be needed.
        KEPT.with_borrow_mut(|kept| {
            let total = count + kept.keys().map(|(count, ..)| count).sum::<usize>();
            if total <= MAX_KEPT_PARTICLES && !workspace.target().memory.is_shared {
                kept.insert(key, reference.clone());
            }
        });
        reference
    }

    fn new(count: usize, bins: usize, order: Option<Vec<u32>>) -> Self {
        let particle = |place: usize| {
            let index = order.as_ref().map_or(place, |order| order[place] as usize);
            [0, 1, 2, 3].map(|axis| coordinate(index, axis))
        };
        let particles: Vec<[f32; 4]> = (0..count).into_par_iter().map(particle).collect();

        let start = Instant::now();
        let sides = [2, 1, 0].map(|extra| 1u32 << ((bins.ilog2() + extra) / 3));
        let bin = |particle: &[f32; 4]| {
            let [x, y, z] = [0, 1, 2].map(|axis| (particle[axis] * sides[axis] as f32) as u32);
            (z * sides[1] + y) * sides[0] + x
        };
        let bin_of: Vec<u32> = particles.iter().map(bin).collect();
        let mut starts = vec![0; bins + 1];
        for bin in &bin_of {
            starts[*bin as usize + 1] += 1;
        }
        (0..bins).for_each(|bin| starts[bin + 1] += starts[bin]);
        let (mut next, mut members) = (starts.clone(), vec![0; count]);
        for (index, bin) in bin_of.iter().enumerate() {
            members[next[*bin as usize] as usize] = index as u32;
            next[*bin as usize] += 1;
        }
        Self { order, bin_of, starts, members, seconds: start.elapsed().as_secs_f64() }
    }
}
