dwell_use_optional(pfm counters/events/without_pfm.c counters/events/vendor.c)
