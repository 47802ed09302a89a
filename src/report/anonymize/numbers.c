#include "report/anonymize/numbers.h"

#include "util/hostlist.h"
#include "util/sort.h"
#include "util/str.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX DIGITS "abcdefABCDEF"
enum { FULL_IPV6_CHARS = 39, GUID_DIGITS = 16, MAC_BYTES = 6, MAC_DIGITS = 12, UUID_DIGITS = 32 };

/* The top bits of an alias count up from a range that no real network has. */
static const struct layout {
    unsigned bits;
    unsigned top_bits;
    uint64_t first_top;
} layouts[NUMBER_KINDS] = {
    [NUMBER_IPV4] = {32, 8, 240},
    [NUMBER_NETWORK] = {64, 16, 0xaaaa},
    [NUMBER_GUID] = {64, 16, 0xaaaa},
};

static bool is_below(const void *item, const void *number)
{
    return *(const uint64_t *)item < *(const uint64_t *)number;
}

/* The first position from `low` to `high` whose number is at least this. */
static size_t find_from(const struct number_set *set, size_t low, size_t high, uint64_t number)
{
    return low + sort_count_leading(set->at + low, high - low, sizeof *set->at, is_below, &number);
}

static uint64_t disguise(const struct number_set *set, const struct layout *layout, uint64_t number)
{
    const unsigned rest = layout->bits - layout->top_bits;
    const uint64_t top = number >> rest;
    uint64_t alias = layout->first_top;
    size_t low = 0;
    for (; low < set->count && set->at[low] >> rest < top; alias++)
        low = find_from(set, low, set->count, ((set->at[low] >> rest) + 1) << rest);
    const uint64_t last = number | (((uint64_t)1 << rest) - 1);
    size_t high = last == UINT64_MAX ? set->count : find_from(set, low, set->count, last + 1);
    /* After 254 come the unassigned and the rare, and not broadcast, 0 or loopback. */
    if (layout->top_bits == 8 && alias > 254)
        alias = 128 + (alias - 255) % 112;
    for (unsigned bit = rest; bit-- > 0;) {
        const size_t split = find_from(set, low, high, (number >> bit | 1) << bit);
        const uint64_t own = number >> bit & 1;
        alias = alias << 1 | (split > low && split < high ? own : bit == 0);
        *(own ? &low : &high) = split;
    }
    return alias;
}

static uint64_t map(struct numbers *numbers, enum number_kind kind, uint64_t number)
{
    struct number_set *set = &numbers->sets[kind];
    if (!number)
        return 0;
    if (numbers->settled)
        return disguise(set, &layouts[kind], number);
    uint64_t *slot = LIST_PUSH(numbers->aliases->pool, set);
    if (slot)
        *slot = number;
    return 0;
}

static int compare_numbers(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void numbers_settle(struct numbers *numbers)
{
    for (struct number_set *set = numbers->sets; set < numbers->sets + NUMBER_KINDS; set++)
        if (set->count)
            qsort(set->at, set->count, sizeof *set->at, compare_numbers);
    numbers->settled = true;
}

/* Loopback, masks and link-local addresses are every machine's. */
static uint32_t map_ipv4(struct numbers *numbers, uint32_t address)
{
    const uint32_t first = address >> 24;
    if (first == 0 || first == 127 || first == 255)
        return address;
    const uint32_t alias = (uint32_t)map(numbers, NUMBER_IPV4, address);
    return address >> 16 == (169 << 8 | 254) ? (address & 0xffff0000) | (alias & 0xffff) : alias;
}

static bool goes_on(const char *end)
{
    return isalnum((unsigned char)*end);
}

static bool parse(int family, const char *at, size_t length, void *address)
{
    char copy[INET6_ADDRSTRLEN] = "";
    if (length >= sizeof copy)
        return false;
    memcpy(copy, at, length);
    return inet_pton(family, copy, address) == 1;
}

static size_t match_ipv4(struct numbers *numbers, const char *at, const char **alias)
{
    size_t length = strspn(at, DIGITS ".");
    while (length && at[length - 1] == '.')
        length--;
    uint32_t address = 0;
    if (goes_on(at + length) || !parse(AF_INET, at, length, &address))
        return 0;
    char text[INET_ADDRSTRLEN];
    address = htobe32(map_ipv4(numbers, be32toh(address)));
    *alias = pool_string(numbers->aliases->pool, inet_ntop(AF_INET, &address, text, sizeof text));
    return length;
}

static const char *spell_groups(struct pool *pool, uint64_t number)
{
    return pool_printf(pool, "%04x:%04x:%04x:%04x", (unsigned)(number >> 48),
                       (unsigned)(number >> 32 & 0xffff), (unsigned)(number >> 16 & 0xffff),
                       (unsigned)(number & 0xffff));
}

static size_t match_ipv6(struct numbers *numbers, const char *at, const char **alias)
{
    struct pool *pool = numbers->aliases->pool;
    size_t length = strspn(at, HEX ":.");
    uint64_t halves[2];
    while (length && (at[length - 1] == '.' ||
                      (length > 1 && at[length - 1] == ':' && at[length - 2] != ':')))
        length--;
    if (!goes_on(at + length) && !parse(AF_INET6, at, length, halves)) {
        /* A port may follow without brackets. */
        const char *colon = memrchr(at, ':', length);
        length = colon ? (size_t)(colon - at) : 0;
    }
    if (goes_on(at + length) || !parse(AF_INET6, at, length, halves))
        return 0;
    uint64_t high = be64toh(halves[0]);
    uint64_t low = be64toh(halves[1]);
    if (!high && low >> 32 == 0xffff)
        low = low >> 32 << 32 | map_ipv4(numbers, (uint32_t)low);
    else if (high || low > 1)
        low = map(numbers, NUMBER_GUID, low);
    /* fe80:: and fec0:: with a subnet's number are InfiniBand's defaults. */
    if (high >> 16 != (uint64_t)0xfe80 << 32 && high >> 16 != (uint64_t)0xfec0 << 32)
        high = map(numbers, NUMBER_NETWORK, high);
    char text[INET6_ADDRSTRLEN];
    halves[0] = htobe64(high);
    halves[1] = htobe64(low);
    *alias = length == FULL_IPV6_CHARS
                 ? pool_printf(pool, "%s:%s", spell_groups(pool, high), spell_groups(pool, low))
                 : pool_string(pool, inet_ntop(AF_INET6, halves, text, sizeof text));
    return length;
}

/* How many groups of so many hexadecimal digits follow each other with the mark between them.
 * Without a mark, at most one. */
static size_t count_groups(const char *at, size_t digits, char mark)
{
    size_t count = 0;
    for (; strspn(at, HEX) == digits && !goes_on(at + digits); at += digits + 1) {
        count++;
        if (!mark || at[digits] != mark)
            break;
    }
    return count;
}

/* In small letters, and without what parts them. */
static const char *take_digits(struct pool *pool, const char *at, size_t length)
{
    char *digits = pool_array(pool, length + 1, 1);
    for (size_t i = 0, count = 0; digits && i < length; i++)
        if (isxdigit((unsigned char)at[i]))
            digits[count++] = (char)tolower((unsigned char)at[i]);
    return digits ? digits : "";
}

static size_t match_guid(struct numbers *numbers, const char *at, const char **alias)
{
    struct pool *pool = numbers->aliases->pool;
    const size_t lead = str_starts_with(at, "0x") ? 2 : 0;
    const size_t digits = strspn(at + lead, HEX);
    const bool grouped = count_groups(at, 4, ':') == 4;
    /* Some tools leave out the leading zeros. */
    if (!grouped && (digits > GUID_DIGITS || digits < (lead ? MAC_DIGITS : GUID_DIGITS) ||
                     goes_on(at + lead + digits)))
        return 0;
    const size_t length = grouped ? GUID_DIGITS + 3 : lead + digits;
    const uint64_t guid =
        map(numbers, NUMBER_GUID, strtoull(take_digits(pool, at + lead, length - lead), NULL, 16));
    *alias = grouped ? spell_groups(pool, guid)
                     : pool_printf(pool, "%s%016" PRIx64, lead ? "0x" : "", guid);
    return length;
}

/* udev can name a device after its address or its GUID, as in enx0c42a1001122 and rocex0c42... */
static size_t match_named_after(struct numbers *numbers, const char *at, const char **alias)
{
    struct pool *pool = numbers->aliases->pool;
    const size_t digits = strspn(at, HEX);
    if (digits == GUID_DIGITS && match_guid(numbers, at, alias))
        return digits;
    if (digits < MAC_DIGITS)
        return 0;
    const char *mac = aliases_get(numbers->aliases, ALIAS_MAC, take_digits(pool, at, digits));
    *alias = take_digits(pool, mac, strlen(mac));
    return digits;
}

static size_t match_mac(struct numbers *numbers, const char *at, const char **alias)
{
    struct pool *pool = numbers->aliases->pool;
    const size_t count = MAX_OF(count_groups(at, 2, ':'), count_groups(at, 2, '-'));
    if (count < MAC_BYTES)
        return 0;
    *alias = aliases_get(numbers->aliases, ALIAS_MAC, take_digits(pool, at, 3 * count - 1));
    return 3 * count - 1;
}

static size_t match_uuid(struct numbers *numbers, const char *at, const char **alias)
{
    struct pool *pool = numbers->aliases->pool;
    const bool bare = count_groups(at, UUID_DIGITS, '\0');
    if (!bare && !(strspn(at, HEX) == 8 && at[8] == '-' && count_groups(at + 9, 4, '-') == 3 &&
                   at[23] == '-' && count_groups(at + 24, MAC_DIGITS, '\0')))
        return 0;
    const size_t length = bare ? UUID_DIGITS : UUID_DIGITS + 4;
    const char *uuid = aliases_get(numbers->aliases, ALIAS_UUID, take_digits(pool, at, length));
    *alias = bare ? take_digits(pool, uuid, strlen(uuid)) : uuid;
    return length;
}

size_t numbers_match(struct numbers *numbers, const char *text, const char *at, const char **alias)
{
    static size_t (*const matchers[])(struct numbers *, const char *, const char **) = {
        match_uuid, match_mac, match_ipv6, match_guid, match_ipv4};
    /* NCCL logs a peer's GID with no space after "remoteGids". A longer row of numbers and dots
     * is a version. */
    const size_t before = (size_t)(at - text);
    const bool glued = before >= 4 && str_starts_with(at - 4, "Gids");
    const bool named =
        before >= 2 && tolower((unsigned char)at[-1]) == 'x' && isalpha((unsigned char)at[-2]);
    if ((!isxdigit((unsigned char)*at) && *at != ':') ||
        (before && goes_on(at - 1) && !glued && !named) ||
        (before > 1 && at[-1] == '.' && isdigit((unsigned char)at[-2])))
        return 0;
    size_t length = named ? match_named_after(numbers, at, alias) : 0;
    for (size_t i = 0; !length && !named && i < COUNT_OF(matchers); i++)
        length = matchers[i](numbers, at, alias);
    struct pool *pool = numbers->aliases->pool;
    if (length && numbers->settled && strncmp(*alias, at, length) != 0)
        strings_add(pool, &numbers->spelt, pool_printf(pool, "%s\t%.*s", *alias, (int)length, at));
    return length;
}

void numbers_write(struct numbers *numbers, struct text *out)
{
    hostlist_settle(&numbers->spelt);
    for (size_t i = 0; i < numbers->spelt.count; i++)
        text_printf(out, "%s\n", numbers->spelt.at[i]);
}
