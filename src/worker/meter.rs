//! Counts tokens, for one launch and against the run's cap.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::launch::{Failure, FailureKind};
use crate::format::Tokens;

/// What a run has spent, shared by its launches.
#[derive(Default)]
pub struct Budget {
    spent: Cell<u64>,
    cap: Option<u64>,
}

impl Budget {
    pub fn new(spent: Tokens, cap: Option<u64>) -> Self {
        Self { spent: Cell::new(spent.total()), cap }
    }
}

/// The tokens that one launch has used. It outlives the worker's future, so that an interrupted launch is
/// still counted.
#[derive(Default)]
pub struct Meter {
    budget: Rc<Budget>,
    tokens: Cell<Tokens>,
    replies: Cell<u32>,
    model: RefCell<Option<String>>,
}

impl Meter {
    pub fn new(budget: Rc<Budget>) -> Self {
        Self { budget, ..Self::default() }
    }

    /// Fails if the run has reached its cap. Workers call it before each request.
    pub(super) fn permit(&self) -> Result<(), Failure> {
        let spent = self.budget.spent.get();
        let Some(cap) = self.budget.cap.filter(|&cap| spent >= cap) else { return Ok(()) };
        let cause = format!("the run has used {spent} tokens, and its cap is {cap}");
        Err(Failure::new(FailureKind::Capped, cause))
    }

    pub(super) fn count(&self, tokens: Tokens, model: Option<String>) {
        self.tokens.set(self.tokens.get() + tokens);
        self.budget.spent.set(self.budget.spent.get().saturating_add(tokens.total()));
        if model.is_some() {
            self.model.replace(model);
        }
    }

    pub(super) fn count_reply(&self) {
        self.replies.set(self.replies.get() + 1);
    }

    pub(super) fn replies(&self) -> u32 {
        self.replies.get()
    }

    pub fn tokens(&self) -> Option<Tokens> {
        Some(self.tokens.get()).filter(|tokens| tokens.total() > 0)
    }

    /// The model that answered, as its provider names it.
    pub fn model(&self) -> Option<String> {
        self.model.borrow().clone()
    }
}
