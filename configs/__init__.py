"""The shipped models, installed as hsegcli.configs."""
