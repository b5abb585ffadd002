//! The files that the program makes, and the paths that it is given.

#[cfg(unix)]
mod permissions;
#[cfg(unix)]
mod temporary;
mod tilde;
#[cfg(unix)]
mod unix;
