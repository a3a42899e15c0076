/* Preloaded under the leak checker, which cannot tell whose leak it sees once the library is unloaded. */
int dlclose(void *handle)
{
    (void)handle;
    return 0;
}
