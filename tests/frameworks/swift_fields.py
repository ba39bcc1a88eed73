"""The share of Swift's fields that get a type, and a layout of the size that the compiler gave."""

LEAST_SHARE = 0.95


def _is_from_elsewhere(framework, type_name):
    """Whether another Swift module declares the type. The cores have none of those.

    A type that the plugin cannot name, and one that is imported from C, count as the framework's.
    """
    module, dot, _ = (type_name or "").lstrip("(").partition(".")
    return bool(dot) and module.isidentifier() and module != framework


def report_share(framework, reports):
    """Prints it, from the JSON of `class` for each Swift class. Returns whether it is enough."""
    fields = [ivar for report in reports if not isinstance(report, str) for ivar in report["ivars"]]
    counted = [ivar for ivar in fields if not _is_from_elsewhere(framework, ivar["type"])]
    if not counted:
        return True
    failed = [ivar for ivar in counted if not ivar["laid_out"]]
    share = 1 - len(failed) / len(counted)
    print(
        f"  {len(counted) - len(failed)} of {len(counted)} Swift fields are laid out ({share:.1%}),"
        f" besides {len(fields) - len(counted)} whose types are another library's"
    )
    for ivar in failed:
        print(f"  not laid out: {ivar['owner']}.{ivar['name']}: {ivar['type'] or 'no type'}")
    return share >= LEAST_SHARE
