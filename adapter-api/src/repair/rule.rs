//! A rule as it crosses the ABI.

use crate::schema::{growing_names, growing_struct};

growing_struct! {
    /// One of the user's rules for a changed format.
    pub struct Repair {
        required {
            /// What it does.
            action: RepairAction,
            /// The key or type that the harness writes now.
            new: String,
        }
        optional {
            /// The key or type that the adapter knows.
            old: String,
            /// The family of records that it is for. Without one, it is for all.
            family: String,
        }
        lists {
            /// The way from a record to the objects that it acts on.
            steps: Step,
            /// For a field that has moved: the keys from such an object to the one that has `new`.
            from: String,
            /// For a field that has moved: the way from such an object to the one that had `old`.
            to: Step,
        }
    }
}

growing_names! {
    /// What a [`Repair`] does.
    pub enum RepairAction {
        /// Where `old` is absent, the value of `new` becomes its value.
        Rename = "rename",
        /// The type `new` becomes `old`.
        Retype = "retype",
        /// The record, or the nearest item of a list, is left out.
        Skip = "skip",
    } otherwise {
        /// One from a later version of this crate. It does nothing.
        Other = "other",
    }
}

growing_struct! {
    /// One step into a record.
    pub struct Step {
        required {
            /// Its kind.
            kind: StepKind,
        }
        optional {
            /// The key that it follows or tests.
            key: String,
            /// The type that it tests for.
            value: String,
        }
    }
}

growing_names! {
    /// The kinds of [`Step`].
    pub enum StepKind {
        /// To the value of `key`.
        Key = "key",
        /// To each value of an object.
        AnyKey = "any_key",
        /// To each item of a list.
        Items = "items",
        /// To this value and all within it.
        AnyDepth = "any_depth",
        /// To this object, if `key` has `value`.
        Type = "type",
    } otherwise {
        /// One from a later version of this crate. It leads nowhere.
        Other = "other",
    }
}
