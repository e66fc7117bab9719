"""The small pages behind the signed links in a student's mail or WeCom message."""
