/* Whether instructions.cl can run here. The compiler does not say: PoCL takes AMD's Zen for a Haswell. */
kernel void probe_sha_instructions(global uint *has_them)
{
#ifdef __x86_64__
    enum { FEATURES_LEAF = 7, SHA_BIT = 29 };
    uint last_leaf, features, unused[3];
    __asm__("cpuid" : "=a"(last_leaf), "=b"(unused[0]), "=c"(unused[1]), "=d"(unused[2]) : "a"(0));
    __asm__("cpuid"
            : "=a"(unused[0]), "=b"(features), "=c"(unused[1]), "=d"(unused[2])
            : "a"(FEATURES_LEAF), "c"(0));
    *has_them = last_leaf >= FEATURES_LEAF && features >> SHA_BIT & 1;
#else
    *has_them = 0;
#endif
}
