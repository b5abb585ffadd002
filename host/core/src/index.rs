//! Positions in lists, each of a type that fits only its own list.

macro_rules! index_type {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(index.try_into().expect("no list has four billion items"))
            }
        }

        impl From<$name> for usize {
            fn from(index: $name) -> Self {
                index.0 as usize
            }
        }
    };
}

index_type! {
    /// One of the harnesses that the capability gate has granted.
    HarnessIndex
}
index_type! {
    /// One of the sources of a plan.
    SourceIndex
}
index_type! {
    /// One of the sessions of a pass.
    SessionIndex
}
index_type! {
    /// One of the agents of a pass.
    AgentIndex
}
