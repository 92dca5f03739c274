//! Ollama answers an overlong conversation by silently dropping part of it. Its own count of
//! the input gives that away, by falling behind the text that was sent.

/// What a usual tokenizer makes of prose and code.
pub const BYTES_PER_TOKEN: u64 = 4;
/// Context sizes are multiples of this, and a cut prompt fills one, or all but `SPARE_TOKENS`.
const CONTEXT_STEP: u64 = 1024;
const SPARE_TOKENS: u64 = 4;

#[derive(Clone, Copy, Default)]
struct Estimate {
    /// No tokenizer needs fewer than this.
    least: u64,
    /// A usual one needs about this many.
    likely: u64,
}

/// An estimate of how many tokens have been sent.
#[derive(Default)]
pub struct SentTokens {
    /// Our own messages and the tools' results.
    own: Estimate,
    /// The server's last count, which has the model's replies too, and what was added since.
    whole: Estimate,
}

impl SentTokens {
    pub fn add(&mut self, text: &str) {
        let words = text.split_whitespace().count() as u64;
        let letters: u64 = text.split_whitespace().map(|word| word.len() as u64).sum();
        for estimate in [&mut self.own, &mut self.whole] {
            // Generous bounds: a token seldom holds more than one word, or more than seven letters.
            estimate.least += (words * 3 / 4).max(letters / 7);
            estimate.likely += text.len() as u64 / BYTES_PER_TOKEN;
        }
    }

    /// After a user's message, chat templates leave out the earlier reasoning, so the count may rightly fall.
    pub fn forget_replies(&mut self) {
        self.whole = self.own;
    }

    /// Compares the estimate with the server's count. If text was lost, returns about how many tokens were
    /// sent.
    pub fn shortfall(&mut self, counted: u64) -> Option<u64> {
        let fills_a_context =
            counted >= CONTEXT_STEP && counted.saturating_add(SPARE_TOKENS) % CONTEXT_STEP <= SPARE_TOKENS;
        let Estimate { least, likely } = self.whole;
        let is_cut = counted < least || (fills_a_context && counted + counted / 8 < likely);
        self.whole = Estimate { least: counted, likely: counted };
        is_cut.then_some(likely.max(least))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(text: &str) -> SentTokens {
        let mut sent = SentTokens::default();
        sent.add(text);
        sent
    }

    #[test]
    fn reasoning_that_is_dropped_after_a_reminder_is_no_cut() {
        let mut sent = after(&"word ".repeat(1000));
        assert_eq!(sent.shortfall(9000), None);
        sent.forget_replies();
        assert_eq!(sent.shortfall(1300), None);
        sent.forget_replies();
        assert_eq!(sent.shortfall(500), Some(1250));
    }

    #[test]
    fn a_count_that_fills_a_context_or_stops_growing_is_a_cut() {
        let code = "self.path.write_text(json.dumps(self.notes))\n".repeat(500);
        assert_eq!(after(&code).shortfall(4096), Some(5625));
        let mut sent = after(&code);
        assert_eq!(sent.shortfall(5000), None);
        sent.add(&"word ".repeat(100));
        assert_eq!(sent.shortfall(5010), Some(5125));
    }
}
