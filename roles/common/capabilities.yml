# Every role that declares capabilities depends on this role.
dependency: common/deepseek
