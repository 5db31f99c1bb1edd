<?xml version="1.0" encoding="UTF-8"?>
<inkscape version="1.2">
  <group id="options">
    <group id="boot" enabled="0"/>
    <group id="autosave" enable="0"/>
  </group>
</inkscape>
