"""Named moments in the product's work, patched in from outside so that a fault can strike there."""

import pkgutil
from functools import wraps

_PUBLIC = "stages.publish.site_writer:SiteWriter"
_DIRECTORY = "destinations.directory"

# What is being written. A step of a write is named after its phase: "relink after rename".
PHASES = {
    "publish": ["stages.publish.publisher:publish_batch"],
    "relink": ["stages.deploy.completion:relink"],
    "sitemap": ["stages.deploy.completion:write_sitemaps", "stages.sitemap:write_sitemaps"],
    "redirect": ["stages.deploy.completion:write_redirects"],
    "alternates": ["stages.deploy.relink:link_versions"],
}

# Each function, with the points just before and just after it.
_WRITE_STEPS = {
    "stages.publish.batch:render_pages": (None, "before intent"),
    f"{_PUBLIC}.intend": (None, "inside intent"),
    f"{_PUBLIC}.put": ("after intent", "before confirm"),
    "destinations.staging:Staging.write": (None, "before rename"),
    f"{_DIRECTORY}:_store": (None, "after rename"),
    f"{_PUBLIC}.confirm": (None, "inside confirm"),
}
_OTHER_STEPS = {
    "stages.plan.incremental.shortcut:compare": (None, "plan after reading"),
    "stages.plan.writing.writer:_Writer._queue_changed": (None, "plan half written"),
    "stages.plan.writing.writer:_save_redirects": (None, "plan with redirects written"),
    "stages.plan.search_rules:queue": (None, "plan with a rule fired"),
    "stages.draft.drafter:Drafter.handle": ("draft in hand", None),
    "stages.model_calls.fetcher:billed": (None, "reply in hand"),
    "stages.validate.validator:Validator.handle": ("validate in hand", None),
    "ledger.catalog.approvals:announce": (None, "inside approval"),
    "ledger.catalog.approvals:next_to_look_at": (None, "inside shared approval"),
    "stages.publish.publisher:publish_batch": (None, "publish after confirm"),
    f"{_DIRECTORY}:DirectoryDestination.fence": ("before fence", "after fence"),
    "stages.deploy.completion:relink": ("before relink", "after relink"),
    "stages.deploy.completion:write_sitemaps": ("before sitemap", "after sitemap"),
    f"{_DIRECTORY}:DirectoryDestination.remove": ("before sweep", "after sweep"),
    f"{_DIRECTORY}:_remove": (None, "inside sweep"),
    "stages.search.bulk:_store_days": ("sync after reading", "sync before summing"),
    "stages.search.bulk:_summed": ("sync before a day", None),
    "ledger.signals.traffic:replace_day": (None, "sync inside a day"),
    "ledger.signals.figures:save_sums": (None, "sync inside summing"),
}

POINTS = [
    *(f"publish {step}" for steps in _WRITE_STEPS.values() for step in steps if step),
    *(
        f"{phase} {step}"
        for phase in ("relink", "alternates", "sitemap", "redirect")
        for step in ("before rename", "after rename")
    ),
    *(step for steps in _OTHER_STEPS.values() for step in steps if step),
]


def find(target):
    """Return what holds the product's `module:function`, and the function's name there."""
    module, _, name = target.partition(":")
    holder, _, attribute = name.rpartition(".")
    return pkgutil.resolve_name(f"seo_pipeline.{module}:{holder}"), attribute


def around(target, replacement):
    """Have calls of the target go to `replacement(original, *arguments)`."""
    owner, attribute = find(target)
    original = getattr(owner, attribute)

    @wraps(original)
    def patched(*arguments, **options):
        return replacement(original, *arguments, **options)

    setattr(owner, attribute, patched)


def install(reach):
    """Call `reach(point)` whenever this process passes one."""
    phases = ["other"]

    def entering(phase):
        def call(original, *arguments, **options):
            phases.append(phase)
            try:
                return original(*arguments, **options)
            finally:
                phases.pop()

        return call

    def passing(before, after, phased):
        def call(original, *arguments, **options):
            prefix = f"{phases[-1]} " if phased else ""
            if before:
                reach(prefix + before)
            result = original(*arguments, **options)
            if after:
                reach(prefix + after)
            return result

        return call

    for phase, targets in PHASES.items():
        for target in targets:
            around(target, entering(phase))
    for steps in (_WRITE_STEPS, _OTHER_STEPS):
        for target, (before, after) in steps.items():
            around(target, passing(before, after, steps is _WRITE_STEPS))
