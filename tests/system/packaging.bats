# The recipes for packages. tests/installs and `make check-rpm` build them.
load common

@test "every recipe has Pando's own version" {
    local version
    version=$(pando --version | grep -oE '[0-9]+\.[0-9.]+')
    same "$(sed -n '1s/.*(\([0-9.]*\).*/\1/p' "$TOP/debian/changelog")" "$version"
    same "$(sed -n 's/^Version: *//p' "$TOP/packaging/pando.spec")" "$version"
    same "$(sed -n 's/^ *version("\(.*\)")$/\1/p; s/^ *url = .*pando-\(.*\)\.tar\.gz"$/\1/p' \
        "$TOP/packaging/spack_repo/pando/packages/pando/package.py" | xargs)" "$version $version"
}
