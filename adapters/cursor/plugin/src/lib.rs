//! The Cursor adapter as a drop-in library.

harnesslens_adapter_api::export_adapter!(harnesslens_cursor::Cursor);
