#include "common/architecture.h"
#include "tests/unit/test.h"

#include <elf.h>

static const char *named(uint8_t class, uint8_t order, uint8_t first, uint8_t second)
{
    uint8_t header[NS_ELF_HEADER] = { 0x7f, 'E', 'L', 'F', class, order, [18] = first, second };
    return ns_architecture_of((NsBytes){ header, sizeof header });
}

TEST(a_binary_is_named_by_its_machine_width_and_byte_order)
{
    ck_assert_str_eq(named(ELFCLASS64, ELFDATA2LSB, EM_X86_64, 0), "x86_64");
    ck_assert_str_eq(named(ELFCLASS64, ELFDATA2LSB, EM_AARCH64, 0), "aarch64");
    ck_assert_str_eq(named(ELFCLASS64, ELFDATA2LSB, EM_PPC64, 0), "ppc64le");
    ck_assert_str_eq(named(ELFCLASS64, ELFDATA2MSB, 0, EM_PPC64), "ppc64");
}

TEST(an_unknown_kind_of_binary_gets_a_name_of_its_own)
{
    ck_assert_str_eq(named(ELFCLASS32, ELFDATA2LSB, EM_X86_64, 0), "elf32le-62");
    ck_assert_str_eq(named(ELFCLASS64, ELFDATA2MSB, 1, 2), "elf64be-258");
}

TEST(a_script_or_a_stump_has_no_architecture)
{
    ck_assert_ptr_null(ns_architecture_of(BYTES("#!/bin/sh\necho long enough\n")));
    ck_assert_ptr_null(ns_architecture_of(BYTES("\177ELF\2\1")));
    ck_assert_ptr_null(ns_architecture_of((NsBytes){ NULL, 0 }));
}

TEST(our_own_architecture_is_that_of_our_file)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new("/proc/self/exe", FALSE, NULL);
    NsBytes start = { (const uint8_t *)g_mapped_file_get_contents(file), NS_ELF_HEADER };
    ck_assert_str_eq(ns_architecture_own(), ns_architecture_of(start));
}

TEST(debians_names_stand_for_ours)
{
    ck_assert_str_eq(ns_architecture_named("AMD64"), "x86_64");
    ck_assert_str_eq(ns_architecture_named("arm64"), "aarch64");
    ck_assert_str_eq(ns_architecture_named("vax"), "vax");
}

TEST(a_node_runs_its_own_binaries_and_x86_64_runs_i386_too)
{
    ck_assert(ns_architecture_runs("aarch64", "aarch64"));
    ck_assert(ns_architecture_runs("aarch64", ""));
    ck_assert(ns_architecture_runs("x86_64", "i386"));
    ck_assert(!ns_architecture_runs("i386", "x86_64"));
    ck_assert(!ns_architecture_runs("aarch64", "x86_64"));
    ck_assert(!ns_architecture_runs("", "x86_64"));
}
