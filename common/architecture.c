#include "common/architecture.h"

#include <elf.h>

/* The linker's name for this program's own ELF header. */
extern const uint8_t __ehdr_start[]; // NOLINT(bugprone-reserved-identifier)

static const struct {
    unsigned machine, bits;
    bool big_endian;
    const char *name;
} known[] = {
    { EM_X86_64, 64, false, "x86_64" },   { EM_386, 32, false, "i386" },
    { EM_AARCH64, 64, false, "aarch64" }, { EM_ARM, 32, false, "arm" },
    { EM_RISCV, 64, false, "riscv64" },   { EM_PPC64, 64, false, "ppc64le" },
    { EM_PPC64, 64, true, "ppc64" },      { EM_S390, 64, true, "s390x" },
};

const char *ns_architecture_of(NsBytes start)
{
    if (start.size < NS_ELF_HEADER || memcmp(start.data, ELFMAG, SELFMAG) != 0)
        return NULL;
    unsigned bits = start.data[EI_CLASS] == ELFCLASS64 ? 64 : 32;
    bool big_endian = start.data[EI_DATA] == ELFDATA2MSB;
    unsigned machine = (unsigned)(start.data[18 + big_endian] | start.data[19 - big_endian] << 8);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (known[i].machine == machine && known[i].bits == bits && known[i].big_endian == big_endian)
            return known[i].name;
    g_autofree char *name = g_strdup_printf("elf%u%s-%u", bits, big_endian ? "be" : "le", machine);
    return g_intern_string(name);
}

const char *ns_architecture_named(const char *name)
{
    static const char *const others[][2] = { { "amd64", "x86_64" },
                                             { "arm64", "aarch64" },
                                             { "armhf", "arm" },
                                             { "i686", "i386" },
                                             { "ppc64el", "ppc64le" } };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_ascii_strcasecmp(name, others[i][0]) == 0)
            return others[i][1];
    return name;
}

const char *ns_architecture_own(void)
{
    return ns_architecture_of((NsBytes){ __ehdr_start, NS_ELF_HEADER });
}

bool ns_architecture_runs(const char *node, const char *wanted)
{
    return !*wanted || g_str_equal(node, wanted) ||
           (g_str_equal(node, "x86_64") && g_str_equal(wanted, "i386"));
}
