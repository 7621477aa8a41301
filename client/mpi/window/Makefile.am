libmpicore_la_SOURCES +=
