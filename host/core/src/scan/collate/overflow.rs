//! Leaves out token counts that no sum could hold.

use harnesslens_adapter_api::Usage;

/// A count this large is a negative number that was stored as an unsigned one, or other damage.
const ABSURD: u64 = 1 << 60;
/// Exports hold signed integers, and their sum must be the same as ours.
const MOST_TOKENS: u64 = i64::MAX as u64;

/// The tokens of a pass so far.
#[derive(Debug, Default)]
pub struct TokenSum(u64);

impl TokenSum {
    /// Adds the lanes of `usage` that fit, and clears the others. Returns whether all did fit.
    pub fn add(&mut self, usage: &mut Usage) -> bool {
        let before = *usage;
        let Usage { input, output, cache_read, cache_creation, .. } = usage;
        for lane in [input, output, cache_read, cache_creation] {
            lane.take_if(|&mut tokens| tokens >= ABSURD || self.0 + tokens > MOST_TOKENS);
            self.0 += lane.unwrap_or(0);
        }
        let lost_output = usage.output != before.output;
        let lost_cache_creation = usage.cache_creation != before.cache_creation;
        usage.reasoning.take_if(|&mut tokens| tokens >= ABSURD || lost_output);
        usage.cache_creation_1h.take_if(|&mut tokens| tokens >= ABSURD || lost_cache_creation);
        *usage == before
    }
}

#[cfg(test)]
mod tests {
    use proptest::option::of;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn what_is_kept_adds_up_exactly_and_each_loss_is_told(
            calls in prop::collection::vec(
                prop::array::uniform2(of(prop_oneof![0..9_u64, ABSURD - 9..ABSURD, any::<u64>()])),
                0..40,
            ),
        ) {
            let (mut sum, mut kept) = (TokenSum::default(), 0_u128);
            for [input, output] in calls {
                let recorded = Usage::new().input(input).output(output);
                let mut usage = recorded;
                prop_assert_eq!(sum.add(&mut usage), usage == recorded);
                prop_assert!(usage.input.is_none() || usage.input == input);
                kept += u128::from(usage.total().unwrap_or(0));
            }
            prop_assert_eq!(kept, u128::from(sum.0));
            prop_assert!(i64::try_from(kept).is_ok());
        }
    }
}
