//! Tests of inspector.
