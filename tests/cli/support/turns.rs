//! Runs share the CPU that they measure, so the tests take turns on it.

use std::cell::Cell;
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

static CPU: RwLock<()> = RwLock::new(());

thread_local! {
    static HAS_A_TURN: Cell<bool> = const { Cell::new(false) };
}

/// It lasts until it is dropped. Within it, the thread needs no other.
pub enum Turn {
    Alone { _guard: RwLockWriteGuard<'static, ()> },
    Shared { _guard: RwLockReadGuard<'static, ()> },
}

impl Drop for Turn {
    fn drop(&mut self) {
        HAS_A_TURN.set(false);
    }
}

/// For a run whose rows should come out `ok`, since a test checks more in such a row.
pub fn take_turn() -> Option<Turn> {
    (!HAS_A_TURN.replace(true))
        .then(|| Turn::Alone { _guard: CPU.write().unwrap_or_else(PoisonError::into_inner) })
}

/// For work whose times do not matter.
pub fn share_turn() -> Option<Turn> {
    (!HAS_A_TURN.replace(true))
        .then(|| Turn::Shared { _guard: CPU.read().unwrap_or_else(PoisonError::into_inner) })
}

/// Tests two cases at a time, in one shared turn. This suits runs that mostly wait, or use one core.
pub fn side_by_side<T: Sync>(cases: &[T], test: impl Fn(&T) + Sync) {
    let (_turn, waiting) = (share_turn(), Mutex::new(cases.iter()));
    let next = || waiting.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                HAS_A_TURN.set(true);
                std::iter::from_fn(next).for_each(&test);
            });
        }
    });
}
