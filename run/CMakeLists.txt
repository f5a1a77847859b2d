sfmirror_library(run sfmirror_engine)
