/* Wine 8 lacks bcryptprimitives.dll, from which Rust's standard library takes random bytes. This
   stands in for it in tests, and is never shipped. */

__declspec(dllimport) unsigned char SystemFunction036(void *buffer, unsigned long length);

__declspec(dllexport) int ProcessPrng(void *buffer, unsigned long long length)
{
    return SystemFunction036(buffer, (unsigned long)length);
}
