FAMILY_OF = {"python": "python"}
FAMILIES = ("python",)
